package process

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

var languagesByProgram = map[string]string{
	"python": "Python", "pypy": "Python", "streamparse_run": "Python", "ruby": "Ruby", "jruby": "Ruby", "perl": "Perl", "php": "PHP",
	"node": "JavaScript", "nodejs": "JavaScript", "java": "Java", "go": "Go", "Rscript": "R", "lua": "Lua", "julia": "Julia", "dotnet": ".NET",
	"sh": "Shell", "bash": "Shell", "dash": "Shell", "zsh": "Shell", "awk": "awk", "gawk": "awk", "mawk": "awk", "nawk": "awk",
}

var languagesByExtension = map[string]string{".py": "Python", ".rb": "Ruby", ".js": "JavaScript", ".mjs": "JavaScript", ".ts": "TypeScript"}

// launchers run a program that is among their arguments.
var launchers = map[string]bool{
	"env": true, "stdbuf": true, "nice": true, "timeout": true, "uv": true, "poetry": true, "pipenv": true, "bundle": true, "npx": true, "deno": true, "bun": true,
}

// Language names what the command is written in, or else its program.
func (c Command) Language() string {
	if len(c.Args) == 0 {
		return ""
	}
	return cmp.Or(languageOf(c.Args), languageOf(c.shebang()), filepath.Base(c.Args[0]))
}

func languageOf(args []string) string {
	for i, arg := range args {
		program := strings.TrimRight(filepath.Base(arg), "0123456789.")
		if language := cmp.Or(languagesByProgram[program], languagesByExtension[filepath.Ext(arg)]); language != "" || i == 0 && !launchers[program] {
			return language
		}
	}
	return ""
}

// shebang returns the interpreter that a script of the user's own names. Many of the system's programs are scripts too.
func (c Command) shebang() []string {
	program, err := c.Program()
	if err != nil || !strings.Contains(c.Args[0], "/") {
		return nil
	}
	file, err := os.Open(program)
	if err != nil {
		return nil
	}
	defer file.Close()
	start := make([]byte, 256)
	n, _ := file.Read(start) // What cannot be read names nothing.
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	if interpreter, found := strings.CutPrefix(line, "#!"); found {
		return strings.Fields(interpreter)
	}
	return nil
}
