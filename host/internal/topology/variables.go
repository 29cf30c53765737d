package topology

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/topohost/topohost/host/internal/secret"
	"github.com/topohost/topohost/host/option"
)

// variables fills ${NAME} and ${NAME:-default} from --set and then the environment.
type variables struct {
	set              map[string]string
	fileDir, workDir string
	used             map[string]bool
	literal          bool // Nothing is filled.
}

// The last alternative catches a "${" that opens nothing valid.
var referencePattern = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-([^}]*))?\}|\$\{`)

func (vs *variables) fill(r option.Reporter, v *option.Value) {
	var filled strings.Builder
	var end int
	var broken bool
	for _, match := range referencePattern.FindAllStringSubmatchIndex(v.Text, -1) {
		filled.WriteString(v.Text[end:match[0]])
		end = match[1]
		if match[2] < 0 {
			filled.WriteString("${")
			if v.Text[match[0]:end] == "${" {
				r.Problem(v, `Write ${NAME} or ${NAME:-default}, or $${ for a literal "${".`, "this is not a valid variable")
				broken = true
			}
			continue
		}
		name, hasDefault := v.Text[match[2]:match[3]], match[4] >= 0
		value, isSet := vs.lookUp(name)
		switch {
		case hasDefault && strings.Contains(v.Text[match[6]:match[7]], "${"):
			r.Problem(v, "Give one variable, with plain text as its default.", "the default of %s cannot hold another variable", name)
			broken = true
		case hasDefault && value == "":
			value = v.Text[match[6]:match[7]]
		case !isSet:
			r.Problem(v, "Pass --set "+name+"=VALUE, export it, or give a default: ${"+name+":-VALUE}.",
				"variable %s is not set", name)
			broken = true
		case filled.Len() == 0 && value != "":
			v.Base = vs.workDir // A path starts from where it was typed.
		}
		secret.LearnVariable(name, value)
		filled.WriteString(value)
	}
	filled.WriteString(v.Text[end:])
	v.Text = filled.String()
	if broken {
		v.Kind = option.Broken
	}
}

func (vs *variables) lookUp(name string) (value string, isSet bool) {
	vs.used[name] = true
	if value, isSet = vs.set[name]; isSet {
		return value, true
	}
	return os.LookupEnv(name)
}

func (vs *variables) reportUnused(r option.Reporter) {
	for _, name := range slices.Sorted(maps.Keys(vs.set)) {
		if !vs.used[name] {
			r.Problem(nil, option.Suggest(name, "Its variables are", slices.Sorted(maps.Keys(vs.used))),
				"--set %s names a variable that the topology does not use", name)
		}
	}
}
