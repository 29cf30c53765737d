package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/colinmarc/hdfs/v2"
)

// ErrUnreachable is within the Unavailable error of a cluster none of whose NameNodes is active.
var ErrUnreachable = errors.New("cannot reach")

// A serverError is the failure of a socket.
type serverError struct {
	server string
	cause  error
}

func (e *serverError) Error() string { return e.server + " " + e.symptom() }
func (e *serverError) Unwrap() error { return e.cause }

func (e *serverError) symptom() string {
	var lookup *net.DNSError
	var errno syscall.Errno
	switch {
	case errors.As(e.cause, &lookup):
		return "cannot be found: " + lookup.Err
	case isTimeout(e.cause):
		return "does not answer"
	case errors.Is(e.cause, syscall.ECONNREFUSED):
		return "refuses connections"
	case errors.As(e.cause, &errno) && errno != syscall.ECONNRESET && errno != syscall.EPIPE:
		return "cannot be reached: " + errno.Error()
	}
	return "closed the connection"
}

func isTimeout(err error) bool {
	var failure *net.OpError
	return errors.As(err, &failure) && failure.Timeout()
}

// whyNoNameNode follows an address that gave err. The library passes on only the text of most such errors.
func (c *Cluster) whyNoNameNode(err error) string {
	text := describe(err)
	if _, rest, named := strings.Cut(text, "the NameNode at "); named {
		_, text, _ = strings.Cut(rest, " ")
	}
	switch {
	case strings.Contains(text, "StandbyException"):
		return "is on standby"
	case strings.HasPrefix(text, "cannot be found") && c.guessed:
		return text + ", and there is no such name service " + whereSettingsAre()
	case text == "closed the connection" || strings.Contains(text, "Unknown protocol") || strings.Contains(text, "invalid response"):
		return "does not speak as a NameNode does; give its RPC port, as in fs.defaultFS"
	case text == describe(err):
		return "fails: " + text
	}
	return text
}

// describe leaves out the path, Java's stack trace and the library's wrappings.
func describe(err error) string {
	var remote hdfs.Error
	var server *serverError
	var onPath *fs.PathError
	switch {
	case errors.As(err, &remote):
		message, _, _ := strings.Cut(remote.Message(), "\n")
		return strings.TrimSpace(message + " (" + exceptionOf(err) + ")")
	case errors.As(err, &server):
		return server.Error()
	case errors.As(err, &onPath):
		return describe(onPath.Err)
	case err.Error() == "no available datanodes" || err.Error() == "no datanode locations for block":
		return "no live DataNode has one of its blocks"
	case strings.Contains(err.Error(), "StandbyException"):
		return "the NameNode has gone on standby (StandbyException)"
	}
	return strings.TrimPrefix(err.Error(), "no available namenodes: ")
}

// exceptionOf returns the short name of the Java exception behind err, or "".
func exceptionOf(err error) string {
	var remote hdfs.Error
	if !errors.As(err, &remote) {
		return ""
	}
	return remote.Exception()[strings.LastIndexAny(remote.Exception(), ".$")+1:]
}

// Waiting mends none of these.
var lastingExceptions = []string{
	"InvalidPathException", "ParentNotDirectoryException", "PathComponentTooLongException", "MaxDirectoryItemsExceededException",
	"DSQuotaExceededException", "NSQuotaExceededException", "QuotaByStorageTypeExceededException",
	"SnapshotAccessControlException", "UnsupportedOperationException", "UnresolvedPathException",
}

// A refusal is an error in words of our own, which still matches its kind.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// lasting returns the cause of an error that trying again would repeat, or nil.
func lasting(err error) error {
	var ours refusal
	switch exception := exceptionOf(err); {
	case errors.As(err, new(*serverError)):
		return nil
	case errors.As(err, &ours):
		return ours
	case errors.Is(err, fs.ErrNotExist) || exception == "FileNotFoundException":
		return fs.ErrNotExist
	case errors.Is(err, fs.ErrPermission) || exception == "AccessControlException":
		return fs.ErrPermission
	case errors.Is(err, fs.ErrExist):
		return fs.ErrExist
	case errors.Is(err, fs.ErrInvalid):
		return fs.ErrInvalid
	case strings.Contains(err.Error(), "invalid qop"):
		return errWeakTransfer
	case slices.Contains(lastingExceptions, exception) || strings.Contains(describe(err), "encryption zone"):
		return errors.New(describe(err))
	}
	return nil
}

// whyDenied describes the nearest thing to name that can be seen, because the library drops the NameNode's own account.
func (s *session) whyDenied(name string) error {
	text := fmt.Sprintf("permission denied to HDFS user %q", s.User())
	for at := name; ; at = path.Dir(at) {
		info, err := s.Stat(at)
		switch {
		case err == nil && at != name && !info.IsDir():
			return errors.New(at + " is not a directory")
		case err == nil:
			text += fmt.Sprintf(" (%s is %s %s:%s)", at, info.Mode(), statusOf(info).GetOwner(), statusOf(info).GetGroup())
			return refusal{fs.ErrPermission, text}
		case at == "/" || lasting(err) == nil:
			return refusal{fs.ErrPermission, text}
		}
	}
}

// checkReplicated refuses an erasure-coded file, which the library would take for a damaged one.
func checkReplicated(info fs.FileInfo) error {
	policy := statusOf(info).GetEcPolicy()
	if policy == nil {
		return nil
	}
	return refusal{errors.ErrUnsupported, "it is erasure-coded, and only replicated files can be read or written; " +
		`use a folder with "hdfs ec -setPolicy -replicate"`}
}
