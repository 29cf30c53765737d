// Package statedir decides who may use a state folder.
//
// One host at a time holds it. Readers may share its store while no host does, and
// otherwise ask the host through a socket. Locks end with their process, so a
// crash leaves nothing to clean up.
package statedir

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/topohost/topohost/host/unstable/durable"
)

// The names in a state folder.
const (
	storeName     = "topohost.db"
	filesName     = "topohost.files"
	hostLockName  = "host.lock"  // Held by the host.
	storeLockName = "store.lock" // Held by the host, or shared by readers.
	socketName    = "host.sock"
	hostIDName    = "host.id"
	freshName     = "fresh" // Present while starting over, so that a crash cannot leave that half done.
)

// RetryDelay is how often a held lock is tried.
const RetryDelay = 10 * time.Millisecond

// ErrInUse says that another host holds the folder.
var ErrInUse = errors.New("another topohost is using this state")

// ErrNoState says that no topology has run with the folder.
var ErrNoState = errors.New("there is no state")

// A Dir is the path of a state folder.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Store returns the folder of the store.
func (d Dir) Store() string { return d.path(storeName) }

// Files returns the folder for components' own files.
func (d Dir) Files() string { return d.path(filesName) }

// Hold takes the folder for a host, creating it if need be, and waits for any readers.
func (d Dir) Hold(ctx context.Context, log *slog.Logger) (release func() error, err error) {
	if err := durable.MakeFolder(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the state folder: %w", err)
	}
	host, store := flock.New(d.path(hostLockName)), flock.New(d.path(storeLockName))
	// A host that was killed a moment ago may not have let go yet.
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	if _, err := host.TryLockContext(brief, RetryDelay); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w: %s", ErrInUse, d)
	} else if err != nil {
		return nil, err
	}
	notice := time.AfterFunc(time.Second, func() { log.Info("waiting for a command that is reading " + string(d)) })
	defer notice.Stop()
	if _, err := store.TryLockContext(ctx, RetryDelay); err != nil {
		return nil, errors.Join(err, host.Unlock())
	}
	return func() error { return errors.Join(store.Unlock(), host.Unlock()) }, nil
}

// HoldExisting is Hold for a folder that must have state already.
func (d Dir) HoldExisting(ctx context.Context, log *slog.Logger) (release func() error, err error) {
	if err := d.checkUsed(); err != nil {
		return nil, err
	}
	if release, err = d.Hold(ctx, log); err != nil {
		return nil, err
	}
	return d.checkWhole(release)
}

func (d Dir) checkUsed() error {
	if _, err := os.Stat(d.path(storeLockName)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w in %s: run the topology first", ErrNoState, d)
	}
	return nil
}

// checkWhole lets go of a folder that is half way through starting over.
func (d Dir) checkWhole(release func() error) (func() error, error) {
	if _, err := os.Stat(d.path(freshName)); err == nil {
		return nil, errors.Join(fmt.Errorf("%w in %s: a run with --fresh was cut short, and the next run starts over", ErrNoState, d), release())
	}
	return release, nil
}

// Share takes the store for reading. If a host holds it, release is nil.
func (d Dir) Share() (release func() error, err error) {
	if err := d.checkUsed(); err != nil {
		return nil, err
	}
	store := flock.New(d.path(storeLockName))
	if shared, err := store.TryRLock(); !shared {
		return nil, err
	}
	return d.checkWhole(store.Unlock)
}

// StartOver calls reset and removes the store, if asked to now or if an earlier attempt was cut short.
func (d Dir) StartOver(asked bool, reset func() error) error {
	marker := d.path(freshName)
	if asked {
		if err := errors.Join(os.WriteFile(marker, nil, 0o600), durable.SyncFolder(os.Open, string(d))); err != nil {
			return err
		}
	} else if _, err := os.Stat(marker); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	err := reset() // It may need the components' files to know what they wrote.
	if err == nil {
		err = errors.Join(os.RemoveAll(d.Store()), os.RemoveAll(d.Files()), os.RemoveAll(d.path(hostIDName)), durable.SyncFolder(os.Open, string(d)))
	}
	if err != nil {
		return fmt.Errorf("cannot start over: %w", err)
	}
	return errors.Join(os.Remove(marker), durable.SyncFolder(os.Open, string(d)))
}

// HostID returns a few characters that tell the folder from others, for a cluster. The folder must be held.
func (d Dir) HostID() (string, error) {
	id, err := os.ReadFile(d.path(hostIDName))
	if len(id) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		id = []byte(strings.ToLower(rand.Text()[:6]))
		err = os.WriteFile(d.path(hostIDName), id, 0o600)
	}
	return string(id), err
}

// HasHostID reports whether the folder has been used for a cluster.
func (d Dir) HasHostID() bool {
	_, err := os.Stat(d.path(hostIDName))
	return err == nil
}

// Listen opens the socket, for its owner alone. The folder must be held.
func (d Dir) Listen() (listener *net.UnixListener, err error) {
	socket := d.path(socketName)
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err = d.withSocketPath(func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path})
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the host.
func (d Dir) Dial(ctx context.Context) (conn net.Conn, err error) {
	err = d.withSocketPath(func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// withSocketPath goes through a short link if the path is too long for a socket's address.
func (d Dir) withSocketPath(use func(path string) error) error {
	const longestAddress = 100
	if path := d.path(socketName); len(path) <= longestAddress && path[0] != '@' {
		return use(path)
	}
	absolute, err := filepath.Abs(string(d))
	if err != nil {
		return err
	}
	temporary, err := os.MkdirTemp("/tmp", "topohost-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	link := filepath.Join(temporary, "state")
	if err := os.Symlink(absolute, link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}
