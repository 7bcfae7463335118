// Spends CPU time in a lambda that std::sort calls, below a template and a method.
#include <algorithm>
#include <ctime>
#include <vector>

namespace shapes
{
namespace
{
struct Sorter {
	template <typename T> __attribute__((noinline)) void order(std::vector<T> &items) const
	{
		std::sort(items.begin(), items.end(), [](T a, T b) { return a % 1009 < b % 1009; });
	}
};
} // namespace

__attribute__((noinline)) unsigned shuffle_and_sort(unsigned seed)
{
	std::vector<unsigned> items(20000);
	for (unsigned &item : items)
		item = seed = seed * 1664525 + 1013904223;
	Sorter().order(items);
	return items[0];
}
} // namespace shapes

int main()
{
	unsigned seed = 1;
	while (std::clock() < CLOCKS_PER_SEC / 6)
		seed += shapes::shuffle_and_sort(seed);
	return seed == 1;
}
