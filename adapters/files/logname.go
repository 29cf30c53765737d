package files

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// A logName is what a path says of a file's place in a rotated log.
type logName struct {
	live   string // The path that the log is written under. A file that is not rotated has its own.
	plain  string // Its path before it was compressed.
	kind   nameKind
	number int
}

// The kinds are in the order in which a log's files are read.
type nameKind uint8

const (
	datedName nameKind = iota
	numberedName
	liveName
)

// A date may go on with a time or a count. Ten digits are epoch seconds.
const dateMark = `[-._](?:20\d\d[-._]?[01]\d(?:[-._]?[0-3]\d[-._T\d]*)?|1\d{9})`

// The mark comes last, or before ".log". Before any other extension, it more often numbers the parts of a data set.
var rotatedName = regexp.MustCompile(`^(.+?)(?:` + dateMark + `|\.(0|[1-9]\d{0,2}))(\.log)?$`)

func logNameOf(path string) logName {
	plain, unrotated := path, logName{live: path, plain: path, kind: liveName}
	if compressionOf(path) != nil {
		plain = strings.TrimSuffix(path, filepath.Ext(path))
	}
	if !endsInDigit(strings.TrimSuffix(plain, ".log")) {
		return unrotated
	}
	folder, name := filepath.Split(plain)
	parts := rotatedName.FindStringSubmatch(name)
	if parts == nil {
		return unrotated
	}
	stem, count, extension := parts[1], parts[2], parts[3]
	if count == "" {
		return logName{live: folder + stem + extension, plain: plain, kind: datedName}
	} else if extension != "" && endsInDigit(stem) { // As in "10.0.0.1.log".
		return unrotated
	}
	number, _ := strconv.Atoi(count) // It is at most three digits.
	return logName{live: folder + stem + extension, plain: plain, kind: numberedName, number: number}
}

func endsInDigit(text string) bool { return text != "" && text[len(text)-1]-'0' <= 9 }
