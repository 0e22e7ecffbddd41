# For the tests of flame graphs.

# boxes FILE: the tooltip of each box of a picture, which must be well-formed XML.
boxes() {
	python3 -c 'import sys, xml.etree.ElementTree as tree
for title in tree.parse(sys.argv[1]).iterfind(".//{*}title"): print(title.text)' "$1"
}

# browse FILE[#FRAGMENT]: opens a page, runs the JavaScript on standard input, and prints what that
# says. The script reads and works the page as a user does.
browse() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update "--window-size=1200,800")

	! is_root || flags+=(--no-sandbox)
	cat "${1%%#*}" - >driven.html <<-END
		<pre id="said" hidden></pre><script>{
		const get = id => document.getElementById(id), text = id => get(id).textContent;
		const say = (...words) => get('said').append(words.join(' | ') + '\n');
		const boxes = () => get('graph').getAttribute('aria-label');
		const rows = () => [...get('rows').rows].map(row =>
			[...row.cells].map(cell => cell.innerText.replace('[JIT]', '')).join(' ')).join(', ');
		const press = (...keys) => keys.forEach(key => document.activeElement.dispatchEvent(
			new KeyboardEvent('keydown', { key, bubbles: true })));
		const enter = (id, value) => {
			get(id).value = value;
			['input', 'change'].forEach(type => get(id).dispatchEvent(new Event(type)));
		};
		$(cat)
		}</script>
	END
	timeout 120 chromium "${flags[@]}" --user-data-dir="$(mktemp -d -p "$TEST_DIR")" \
		--dump-dom "file://$PWD/driven.html${1#"${1%%#*}"}" 2>chromium.log |
		python3 -c 'import html, re, sys
print(html.unescape(re.findall(r"<pre id=\"said\".*?>(.*?)</pre>", sys.stdin.read(), re.S)[-1]), end="")'
}
