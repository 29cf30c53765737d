package library

import (
	"cmp"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/topohost/topohost/host/internal/cep/policy"
	"github.com/topohost/topohost/host/unstable/api"
	"github.com/topohost/topohost/host/unstable/durable"
)

// A bound on the length here would take milliseconds to compile, at every start.
var newName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// Editable reports whether Save can change a policy, and Open whether it can add and Remove remove one.
func (l *Library) Editable() (editable, open bool) { return l.path != "", l.folder }

var errNotFolder = api.Errorf(http.StatusConflict, `the bolt has one "app"; to add and remove policies, give it a folder in "policies"`)

// Save writes a policy's file, unless the text has a fault. It reports whether the policy is new.
func (l *Library) Save(name, text string) (added bool, err error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	entry, exists := l.entries[name]
	switch {
	case l.path == "":
		return false, api.Errorf(http.StatusConflict, `the bolt's "app" is text in the topology file; to change it while it runs, name a .siddhi file there`)
	case exists:
	case !l.folder:
		return false, errNotFolder
	case !newName.MatchString(name) || utf8.RuneCountInString(name) > 60:
		return false, api.Errorf(http.StatusBadRequest, "a name is up to 60 letters, digits, dots, hyphens and underscores, and starts with a letter or digit")
	case len(l.entries) >= maxPolicies:
		return false, api.Errorf(http.StatusConflict, "the bolt has %d policies, which is the limit", maxPolicies)
	default:
		entry = Entry{Name: name, Path: filepath.Join(l.path, name+policy.Extension)}
	}
	entry.Text = text
	entry.Policy, entry.Fault = policy.Parse(name, filepath.Base(entry.Path), text)
	if entry = l.vet(entry); entry.Fault != nil {
		return false, api.Errorf(http.StatusBadRequest, "%v", entry.Fault)
	}
	target, _ := filepath.EvalSymlinks(entry.Path) // A link stays one. A new file has no target yet.
	target = cmp.Or(target, entry.Path)
	folder := filepath.Dir(target)
	if err := renameio.WriteFile(target, []byte(text), 0o666, renameio.WithTempDir(folder)); err != nil {
		return false, err
	}
	entry.version, err = os.Stat(entry.Path)
	l.put(name, &entry)
	return !exists, errors.Join(err, durable.SyncFolder(os.Open, folder))
}

// Remove deletes a policy's file.
func (l *Library) Remove(name string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	entry, exists := l.entries[name]
	if !exists {
		return api.Errorf(http.StatusNotFound, "there is no policy %q", name)
	} else if !l.folder {
		return errNotFolder
	} else if err := os.Remove(entry.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l.put(name, nil)
	return durable.SyncFolder(os.Open, l.path)
}
