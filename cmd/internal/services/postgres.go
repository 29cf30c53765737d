package services

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// DatabasePassword is that of the user "topohost", who may do anything in PostgreSQL and in MariaDB.
const DatabasePassword = "loopback-only"

// PostgreSQL is Debian's, or the one on PATH.
var PostgreSQL = Server{
	Name: "postgres", Command: postgresCommand,
	Answers: func(ctx context.Context, c *Cluster) error {
		conn, err := pgx.Connect(ctx, c.PostgreSQL())
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	},
}

// PostgreSQL returns the URL of that server's first database.
func (c *Cluster) PostgreSQL() string {
	return "postgres://topohost:" + DatabasePassword + "@" + c.Address("postgres") + "/postgres"
}

func postgresCommand(c *Cluster) (*exec.Cmd, error) {
	folder, prefix, err := postgresFolder(c)
	if err != nil {
		return nil, err
	}
	command := func(program string, args ...string) *exec.Cmd {
		all := slices.Concat(prefix, []string{ServerProgram(program), "-D", filepath.Join(folder, "data")}, args)
		return exec.Command(all[0], all[1:]...)
	}
	if _, err := os.Stat(filepath.Join(folder, "data")); err != nil {
		password := filepath.Join(folder, "password")
		if err := errors.Join(os.WriteFile(password, []byte(DatabasePassword), 0o644), os.Chmod(password, 0o644)); err != nil {
			return nil, err
		}
		initdb := command("initdb", "-U", "topohost", "--pwfile", password, "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale", "--no-sync")
		if err := run(initdb); err != nil {
			return nil, err
		}
	}
	// The children of a server that was killed end by themselves, and a new one refuses to start before that.
	name := "topohost-" + c.Port("postgres")
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if running, _ := exec.Command("ps", "-ww", "-A", "-o", "args=").Output(); !bytes.Contains(running, []byte("postgres: "+name+":")) {
			break
		}
	}
	return command("postgres", "-h", "127.0.0.1", "-p", c.Port("postgres"), "-k", "", "--cluster_name="+name, "--dynamic_shared_memory_type=mmap",
		"--fsync=off",                    // A kill loses nothing without it.
		"--topohost.cluster="+c.Dir), nil // Its arguments tell that it is the cluster's.
}

// postgresFolder also returns what goes before a command. PostgreSQL refuses to run as root, and no other
// user may be able to reach root's cluster, so there the folder is a temporary one that the cluster links to.
func postgresFolder(c *Cluster) (folder string, prefix []string, err error) {
	link := c.Path("postgres")
	if os.Geteuid() != 0 {
		return link, nil, os.MkdirAll(link, 0o700)
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return "", nil, err
	}
	if folder, err = filepath.EvalSymlinks(link); err != nil {
		if folder, err = os.MkdirTemp("/tmp", outsidePrefix); err == nil {
			err = errors.Join(exec.Command("chown", nobody.Uid, folder).Run(), os.RemoveAll(link), os.Symlink(folder, link))
		}
	}
	return folder, []string{"env", "-C", folder, "setpriv", "--reuid", nobody.Uid, "--regid", nobody.Gid, "--clear-groups"}, err
}
