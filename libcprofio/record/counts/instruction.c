#include "record/counts/instruction.h"

#include <Zydis/Zydis.h>

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3)
		return INSTRUCTION_TRAP;
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return INSTRUCTION_JUMP;
	case ZYDIS_CATEGORY_COND_BR:
		return INSTRUCTION_BRANCH;
	case ZYDIS_CATEGORY_RET:
		return INSTRUCTION_RETURN;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_NOP ? INSTRUCTION_NOP : INSTRUCTION_PLAIN;
	}
}

static void read_operand(const ZydisDecodedOperand *operand, struct instruction *instruction)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
		instruction->target = instruction->next + operand->imm.value.u;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return;
	if (operand->mem.base == ZYDIS_REGISTER_RIP) {
		instruction->data = instruction->next + operand->mem.disp.value;
	} else if (operand->mem.base == ZYDIS_REGISTER_NONE && operand->mem.disp.value) {
		instruction->data = operand->mem.disp.value;
		instruction->indexed = operand->mem.index != ZYDIS_REGISTER_NONE;
	}
}

bool instruction_decode(const struct elf_file *binary, uint64_t address, struct instruction *ret)
{
	struct span bytes = elf_file_bytes_at(binary, address);
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	if (binary->header.e_machine != EM_X86_64 ||
	    ZYAN_FAILED(ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)) ||
	    ZYAN_FAILED(
	        ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data, bytes.size, &decoded)) ||
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands,
	                                           decoded.operand_count_visible)))
		return false;
	*ret = (struct instruction){kind_of(&decoded), address, address + decoded.length};
	for (size_t i = 0; i < decoded.operand_count_visible; i++)
		read_operand(&operands[i], ret);
	return true;
}
