package store

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// FormatVersion changes with the meaning of any stored key or value.
const FormatVersion = 1

// A FormatError says that a store was written by a newer topohost.
type FormatError struct{ Dir, Format string }

func (e *FormatError) Error() string {
	return fmt.Sprintf("the store in %s has %s, and this topohost reads format %d. Nothing was changed. "+
		"Use a newer topohost, or another state folder", e.Dir, e.Format, FormatVersion)
}

// CheckFormat returns a *FormatError if dir has a store that must be left alone. It changes nothing, as opening one to write would.
func CheckFormat(dir string, o Options) error {
	o.ReadOnly = true
	s, err := Open(dir, o)
	if err == nil {
		return s.Close()
	} else if errors.As(err, new(*FormatError)) {
		return err
	}
	return nil // A store that is absent or damaged can be made anew.
}

func (s *Store) explainOpening(err error) error {
	if strings.Contains(err.Error(), "unknown format major version") { // Pebble has no type for it.
		return &FormatError{s.dir, "files of a newer format"}
	}
	return fmt.Errorf("cannot open the store in %s: %w", s.dir, err)
}

func (s *Store) checkFormat(readOnly bool) error {
	key, current := []byte{spaceFormat}, strconv.Itoa(FormatVersion)
	stored, err := s.get(key)
	switch {
	case err != nil || string(stored) == current || stored == nil && readOnly:
		return err
	case stored == nil:
		return s.set(key, []byte(current))
	}
	return &FormatError{s.dir, "format " + string(stored)}
}
