/* Opens a flame graph in headless Chromium, with a second script that acts as the user and leaves
 * what it saw in the document. */
#include "support/shell.h"

static const char user[] =
    "<script><![CDATA[\n"
    "const seen = [], byId = (id) => document.getElementById(id);\n"
    "const rect = (name) => [...document.querySelectorAll('#frames title')]\n"
    "  .find((title) => title.textContent.startsWith(name + ' (')).nextSibling;\n"
    "const width = (name) => rect(name).getBoundingClientRect().width;\n"
    "const shares = (...names) => names.map((n) => Math.round(100 * width(n) / width('all')));\n"
    "const act = (on, what) => on.dispatchEvent(new MouseEvent(what, {bubbles: true}));\n"
    "const press = (key) => window.dispatchEvent(new KeyboardEvent('keydown', {key}));\n"
    "seen.push('start ' + shares('parse', 'lex', 'paint'));\n"
    "act(rect('parse'), 'click');\n"
    "seen.push('zoomed ' + shares('parse', 'lex', 'paint'));\n"
    "act(byId('unzoom'), 'click');\n"
    "seen.push('reset ' + shares('parse', 'lex', 'paint'));\n"
    "const fill = rect('lex').getAttribute('fill');\n"
    "window.prompt = () => 'parse|lex';\n"
    "act(byId('search'), 'click');\n"
    "seen.push(byId('matched').textContent, rect('lex').getAttribute('fill') != fill);\n"
    "window.prompt = () => 'op(';\n"
    "press('/');\n"
    "seen.push(byId('matched').textContent, rect('lex').getAttribute('fill') != fill);\n"
    "press('Escape');\n"
    "act(rect('lex'), 'mouseover');\n"
    "seen.push(byId('search').textContent, byId('details').textContent);\n"
    "byId('title').textContent = ['SAW', ...seen, ''].join('\\n');\n"
    "]]></script></svg>\n";

Test(report_browser, zoom_search_and_details_work)
{
	write_file("user", span_of(user));
	write_file("in.folded", SPAN("main;parse 20\nmain;parse;lex 20\nmain;paint 50\n"
	                             "main;<b>op(int) 10\n"));
	run_ok("{ cprof-report --flamegraph in.folded | head -n -1; cat user; } > graph.svg");
	expect_output("HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run "
	              "--disable-background-networking --disable-component-update --disable-sync "
	              "$([ $(id -u) != 0 ] || echo --no-sandbox) --user-data-dir=browser "
	              "--dump-dom \"file://$PWD/graph.svg\" > dom\n"
	              "sed -n '/>SAW$/,/<\\/text>/{//!p}' dom",
	              "start 40,20,50\n"
	              "zoomed 100,50,0\n"
	              "reset 40,20,50\n"
	              "Matched: 40.0%\ntrue\n"
	              "Matched: 10.0%\nfalse\n"
	              "Search\n"
	              "lex (20 samples, 20.00%)\n");
}
