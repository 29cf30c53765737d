// Package services runs real servers, such as HDFS and Kafka, on loopback, for tests and for trying things out.
//
// A cluster is a folder with its ports, settings, data and logs. A server that is
// killed comes back on the same ports, with its data.
package services

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/topohost/topohost/host/unstable/retry"
)

// A Server is one process of a cluster.
type Server struct {
	Name string
	// Command writes the server's settings, and returns how to run it.
	Command func(c *Cluster) (*exec.Cmd, error)
	// Answers returns nil once the server can be used.
	Answers func(ctx context.Context, c *Cluster) error
}

// A Cluster is some servers that belong together.
type Cluster struct {
	Dir string
	// Settings go into every server's configuration, over its own.
	Settings map[string]string
	// JavaFlags go to every JVM.
	JavaFlags []string
	// Detached lets the servers outlive this process.
	Detached bool

	jars  string
	ports map[string]int
	leash [2]*os.File // Unless Detached, servers die when its writing end closes.
}

// Open returns the cluster in dir, which may be new. jars is the folder that Maven fills.
func Open(dir, jars string) (c *Cluster, err error) {
	c = &Cluster{Settings: map[string]string{}, ports: map[string]int{}}
	if c.Dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if c.jars, err = filepath.Abs(jars); err != nil {
		return nil, err
	}
	if c.leash[0], c.leash[1], err = os.Pipe(); err != nil {
		return nil, err
	}
	if saved, err := os.ReadFile(c.Path("ports.json")); err == nil {
		return c, json.Unmarshal(saved, &c.ports)
	}
	return c, os.MkdirAll(c.Dir, 0o777)
}

// Path returns a path within the cluster's folder.
func (c *Cluster) Path(names ...string) string { return filepath.Join(c.Dir, filepath.Join(names...)) }

// Port returns the port that the cluster keeps for a purpose. It is not for concurrent use with a new purpose.
func (c *Cluster) Port(purpose string) string {
	// These are below the ports that the system hands out, so no client takes one while its server is down.
	const first, count = 12000, 18000
	for c.ports[purpose] == 0 {
		port := first + rand.IntN(count)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil && listener.Close() == nil &&
			!slices.Contains(slices.Collect(maps.Values(c.ports)), port) {
			c.ports[purpose] = port
		}
	}
	return strconv.Itoa(c.ports[purpose])
}

// Address returns the loopback address with Port.
func (c *Cluster) Address(purpose string) string { return "127.0.0.1:" + c.Port(purpose) }

// Start starts those of servers that are not running, and waits until all answer.
func (c *Cluster) Start(ctx context.Context, servers ...Server) error {
	for _, s := range servers {
		if c.pid(s) != 0 {
			continue
		}
		if err := c.launch(s); err != nil {
			return fmt.Errorf("cannot start %s: %w", s.Name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	defer cancel()
	all, ctx := errgroup.WithContext(ctx)
	for _, s := range servers {
		all.Go(func() error { return c.await(ctx, s) })
	}
	return all.Wait()
}

func (c *Cluster) launch(s Server) error {
	cmd, err := s.Command(c)
	if err != nil {
		return err
	}
	ports, _ := json.Marshal(c.ports)
	if err := os.WriteFile(c.Path("ports.json"), ports, 0o666); err != nil {
		return err
	}
	log, err := os.OpenFile(c.Path(s.Name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer log.Close()
	if !c.Detached {
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `(read _ <&3; kill -s KILL 0) & exec "$0" "$@"`, cmd.Path}, cmd.Args[1:]...)
		cmd.ExtraFiles = c.leash[:1]
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.Dir, log, log, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Its log says how it ended.
	return os.WriteFile(c.Path(s.Name+".pid"), []byte(strconv.Itoa(cmd.Process.Pid)), 0o666)
}

func (c *Cluster) await(ctx context.Context, s Server) error {
	isRunning := func(error) bool { return c.pid(s) != 0 }
	err := retry.Every(200*time.Millisecond).While(ctx, isRunning, func() error { return s.Answers(ctx, c) })
	if err != nil {
		log, _ := os.ReadFile(c.Path(s.Name + ".log"))
		return fmt.Errorf("%s does not answer: %w\nThe end of its log:\n%s", s.Name, err, log[max(0, len(log)-4000):])
	}
	return nil
}

// pid returns 0 unless the server is running. Its arguments are checked, because a pid file can outlast a reboot.
func (c *Cluster) pid(s Server) int {
	saved, _ := os.ReadFile(c.Path(s.Name + ".pid"))
	pid, _ := strconv.Atoi(string(saved))
	if arguments, _ := exec.Command("ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output(); !bytes.Contains(arguments, []byte(c.Dir)) {
		return 0
	}
	return pid
}

// Signal sends a signal to a server, if it is running.
func (c *Cluster) Signal(s Server, signal syscall.Signal) {
	if pid := c.pid(s); pid != 0 {
		_ = syscall.Kill(-pid, signal) // It fails only if the server has just ended.
	}
}

// Kill ends a server with SIGKILL, and waits until it is gone.
func (c *Cluster) Kill(s Server) {
	for c.Signal(s, syscall.SIGKILL); c.pid(s) != 0; {
		time.Sleep(20 * time.Millisecond)
	}
}

// outsidePrefix starts the name of a folder that a cluster has outside its own, and links to.
const outsidePrefix = "topohost-service-"

// Discard kills every server, and removes the cluster's folder.
func (c *Cluster) Discard() error {
	entries, err := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if name, isPid := strings.CutSuffix(entry.Name(), ".pid"); isPid {
			c.Kill(Server{Name: name})
		}
	}
	for _, entry := range entries {
		if folder, _ := os.Readlink(c.Path(entry.Name())); strings.HasPrefix(filepath.Base(folder), outsidePrefix) {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	return errors.Join(err, c.leash[0].Close(), c.leash[1].Close(), os.RemoveAll(c.Dir))
}

// Listens returns a check that something accepts connections on one of the cluster's ports.
func Listens(purpose string) func(context.Context, *Cluster) error {
	return func(ctx context.Context, c *Cluster) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.Address(purpose))
		if err != nil {
			return err
		}
		return conn.Close()
	}
}
