package write

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"

	"github.com/topohost/topohost/adapters/internal/place"
	"github.com/topohost/topohost/adapters/internal/sink"
	"github.com/topohost/topohost/adapters/internal/template"
	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/option"
	"github.com/topohost/topohost/host/unstable/cell"
	"github.com/topohost/topohost/host/unstable/timestamp"
)

// timeLetters are those of strftime that give neither a slash nor a colon, which HDFS refuses.
const timeLetters = "YymdHMSFjGVUWubBaAsz"

// A pathTemplate is the end of a write bolt's path, from the first name that has a time or a field.
type pathTemplate struct {
	template.Template // Its literals are strftime patterns.
	hasTime           bool
	times             timestamp.Parser
	timeAt            [][]int // By input, or nil for the clock's time.

	folder   place.Place
	rotation sink.Rotation
	plan     *component.Plan
}

// A percent sign that starts none of these is itself, as in "100%.csv".
var percentToken = regexp.MustCompile(`%%|%-?[A-Za-z]|%`)

// planTemplate splits the path into its fixed start and a template. Without times or fields, that is nil and the start is all.
func (o *options) planTemplate(plan *component.Plan) (fixed *option.Value, paths *pathTemplate, ok bool) {
	start, paths, err := splitTemplate(o.path.Text)
	if err != nil {
		plan.Problem(o.path, `Write times as %Y, %m, %d or %H, fields as {name}, and those characters themselves as "%%", "{{" and "}}".`, "%v", err)
		return nil, nil, false
	}
	for _, given := range []*option.Value{o.time, o.timeFormat, o.zone} {
		if given != nil && (paths == nil || !paths.hasTime) {
			plan.Problem(given, `Put a time in the path, as in "logs/%Y/%m/%d.jsonl".`, "this has no effect, as the path has no time")
		} else if given != nil && given == o.timeFormat && o.time == nil {
			plan.Problem(given, `Name the field with "time".`, `this has no effect without "time"`)
		}
	}
	fixed = new(*o.path)
	if fixed.Text = start; paths == nil {
		return fixed, nil, true
	}
	paths.Locate(plan, o.path, "its path has")
	paths.times = timestamp.Configured(plan.Reporter, o.timeFormat, o.zone)
	if o.time != nil {
		paths.timeAt = plan.Positions("it takes times from", o.time)
	}
	return fixed, paths, true
}

func splitTemplate(path string) (fixed string, paths *pathTemplate, err error) {
	t, err := template.Parse(path)
	if err != nil {
		return "", nil, err
	}
	paths = &pathTemplate{Template: t}
	for i, literal := range t.Literals {
		tokens := percentToken.FindAllString(literal, -1)
		if n := len(tokens); i < len(t.Fields) && n > 0 && tokens[n-1] == "%" && strings.HasSuffix(literal, "%") {
			return "", nil, fmt.Errorf(`a field is written as "{%s}", with no %% in front`, t.Fields[i])
		}
		t.Literals[i] = percentToken.ReplaceAllStringFunc(literal, func(token string) string {
			if token == "%" || token == "%%" {
				return "%%"
			} else if paths.hasTime = true; !strings.Contains(timeLetters, token[len(token)-1:]) {
				err = fmt.Errorf("%s is not a time that a path can have; those are %%%s", token, strings.Join(strings.Split(timeLetters, ""), ", %"))
			}
			return token
		})
	}
	first := t.Literals[0]
	if !paths.hasTime && len(t.Fields) == 0 {
		return strings.ReplaceAll(first, "%%", "%"), nil, nil
	}
	constant, _, _ := strings.Cut(strings.ReplaceAll(first, "%%", "--"), "%")
	folderEnd := strings.LastIndex(constant, "/") + 1
	fixed, t.Literals[0] = strings.ReplaceAll(first[:folderEnd], "%%", "%"), first[folderEnd:]
	if err == nil {
		err = paths.checkShape(fixed)
	}
	return fixed, paths, err
}

func (p *pathTemplate) checkShape(fixed string) error {
	names := strings.Split(p.sample(), "/")
	switch typed := slices.IndexFunc(p.Kinds, func(kind cell.Type) bool { return kind != cell.Text }); {
	case typed >= 0:
		return fmt.Errorf("a path is text, so the field %q cannot have a type", p.Fields[typed])
	case strings.HasSuffix(fixed, "://"):
		return errors.New("the server's name cannot have times or fields")
	case names[len(names)-1] == "":
		return errors.New("it names folders; add a file's name at the end")
	case slices.ContainsFunc(names, func(name string) bool { return name == "" || name == "." || name == ".." }):
		return errors.New(`after the first time or field, it cannot have "..", "." or "//"`)
	}
	return checkLength([]byte(p.sample()))
}

// sample returns a name that the template could give today.
func (p *pathTemplate) sample() string {
	return timefmt.Format(time.Now().UTC().Truncate(24*time.Hour), strings.Join(p.Literals, "x"))
}

// example returns the path of a file that could be written.
func (p *pathTemplate) example() string { return p.firstFile(p.sample()) }

// firstFile returns the path of a file that the rows of a name would go to.
func (p *pathTemplate) firstFile(name string) string {
	path := filepath.Join(p.folder.Path, name)
	if p.rotation.IsOn() {
		return p.rotation.Name(path, time.Now().Truncate(24*time.Hour).Unix(), 1)
	}
	return path
}

// isBare reports whether the template ends in no extension.
func (p *pathTemplate) isBare() bool { return filepath.Ext(p.Literals[len(p.Fields)]) == "" }
