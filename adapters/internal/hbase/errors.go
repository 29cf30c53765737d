package hbase

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/topohost/topohost/host/option"
)

type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ErrRefused }

// Refused returns an ErrRefused in words of its own.
func Refused(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// NoFamily returns the ErrRefused for a table that has only the given families.
func NoFamily(wanted string, families []string) error {
	return Refused("it has no family %q. %s", wanted, option.Suggest(wanted, "Its families are", families))
}

// errMoving is a region that is not where it was, or is too busy for now.
var errMoving = errors.New("a region is not available")

var (
	javaException = regexp.MustCompile(`(?m)^(?:[\w.$]*\.)(\w+(?:Exception|TooLarge))\b:? ?(.*)`)
	familyName    = regexp.MustCompile(`NAME => '([^']*)'`)
	missingFamily = regexp.MustCompile(`Column family (.*?) does not exist`)
)

// fromJava turns a stack trace into a line.
func fromJava(trace string) error {
	match := javaException.FindStringSubmatch(trace)
	if match == nil {
		return fmt.Errorf("%.500s", trace)
	}
	class, said := match[1], fmt.Sprintf("%s: %.500s", match[1], match[2])
	switch class {
	case "NoSuchColumnFamilyException":
		var families []string
		for _, name := range familyName.FindAllStringSubmatch(match[2], -1) {
			families = append(families, name[1])
		}
		if missing := missingFamily.FindStringSubmatch(match[2]); missing != nil {
			return NoFamily(missing[1], families)
		}
		return Refused("%s", said)
	case "AccessDeniedException":
		return Refused("permission is denied: %s", match[2])
	case "TableExistsException", "NamespaceExistException":
		return errExists
	case "NamespaceNotFoundException":
		return errNoNamespace
	case "DoNotRetryIOException", "IllegalArgumentException", "ConstraintException", "FailedSanityCheckException":
		return Refused("%s", said)
	case "NotServingRegionException", "RegionMovedException", "RegionOpeningException", "WrongRegionException", "RegionTooBusyException",
		"CallQueueTooBigException", "CallDroppedException", "RpcThrottlingException", "MultiActionResultTooLarge":
		return fmt.Errorf("%w (%s)", errMoving, said)
	}
	return errors.New(said)
}

var (
	errExists      = errors.New("it exists")
	errNoNamespace = errors.New("there is no such namespace")
)
