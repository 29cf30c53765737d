package multilang

import "github.com/topohost/topohost/host/component"

var manuals = map[string]component.Manual{
	"python": {
		Summary: "Runs a Python function or class.", Page: "python.md",
		Example: `{"python": "orders.py:large", "inputs": ["orders"], "outputs": ["id"], "with": {"limit": 100}}`,
	},
	"ruby": {
		Summary: "Runs a Ruby method.", Page: "ruby.md",
		Example: `{"ruby": "orders.rb:large", "inputs": ["orders"], "outputs": ["id"], "with": {"limit": 100}}`,
	},
}

func (f *function) Manual() component.Manual { return manuals[f.language.key] }

func (*command) Manual() component.Manual {
	return component.Manual{
		Summary: "Runs a program that speaks Storm's multilang protocol.", Page: "multilang.md",
		Remarks: `The keys that speak of functions, state and time are only for "protocol": "batch". ` +
			`Otherwise "with" goes into the handshake's "conf", and "serializer" defaults to "json".`,
		Example: `{"command": ["python3", "split.py"], "inputs": ["lines"], "outputs": ["word"]}`,
	}
}
