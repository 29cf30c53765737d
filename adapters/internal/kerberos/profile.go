package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A profile holds the values in krb5.conf files, in order, under keys such as "realms EXAMPLE.COM kdc".
// gokrb5's own reader follows no includes, and rejects the files that some systems ship.
type profile map[string][]string

const maxIncludeDepth = 8

var (
	includeLine  = regexp.MustCompile(`^(include|includedir|module)\s+([^=\s].*)$`)
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

// first returns the value that counts, as in MIT Kerberos.
func (p profile) first(path ...string) string {
	if values := p[strings.Join(path, " ")]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (p profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes nest more than %d deep", path, maxIncludeDepth)
	}
	content, err := readFile(path)
	if err != nil {
		return err
	}
	if strings.ContainsRune(string(content), 0) {
		return fmt.Errorf("%s is not UTF-8 text", path)
	}
	var within []string
	text := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(content))
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		name, value, isRelation := strings.Cut(line, "=")
		name, value = strings.TrimRight(name, "* \t"), strings.TrimSpace(value)
		switch include := includeLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case include != nil:
			if err := p.include(include[1], include[2], depth+1); err != nil {
				return err
			}
		case line[0] == '[' && strings.Contains(line, "]"):
			within = []string{line[1:strings.Index(line, "]")]}
		case within == nil: // MIT Kerberos skips what comes before the first section.
		case line[0] == '}' && len(within) > 1:
			within = within[:len(within)-1]
		case !isRelation:
			return fmt.Errorf("%s:%d: expected NAME = VALUE", path, i+1)
		case value == "{" || value == "" && strings.Join(within, " ") == "realms":
			if within = append(within, name); len(within) > maxIncludeDepth {
				return fmt.Errorf("%s:%d: braces nest more than %d deep", path, i+1, maxIncludeDepth)
			}
		default:
			key := strings.Join(within, " ") + " " + name
			p[key] = append(p[key], strings.Trim(value, `"`))
		}
	}
	return nil
}

func (p profile) include(directive, path string, depth int) error {
	switch directive {
	case "module":
		return fmt.Errorf("the module %s cannot be loaded; name a plain file in KRB5_CONFIG", path)
	case "include":
		return p.read(path, depth)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = p.read(filepath.Join(path, entry.Name()), depth)
		}
	}
	return err
}
