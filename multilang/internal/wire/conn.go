package wire

import (
	"bufio"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/topohost/topohost/multilang/internal/process"
)

const readBuffer = 256 << 10

// A Conn is a subprocess and its pipes. A goroutine serves each pipe, so its owner never blocks on one.
type Conn struct {
	Process *process.Process
	// Linger lets messages gather between reads. Adapters flush each one, and waking for each costs more than handling it.
	Linger atomic.Bool

	notify   func()
	incoming chan []Message // Closed, after readErr is set, when no more can be read.
	readErr  error
	unread   []Message

	// Output has no bound, because a reply that waited for room could wait for ever. The owner limits its tuples.
	mu      sync.Mutex
	unsent  []byte
	written chan struct{} // Says that unsent has news. Closed to hang up.
}

// Start runs a command. notify is called, from any goroutine, when Poll has news.
func Start(command process.Command, s Serializer, notify func()) (*Conn, error) {
	p, err := process.Start(command)
	if err != nil {
		return nil, &process.Death{How: "could not be run: " + err.Error(), Command: command}
	}
	stdout, err := p.Stdout.Gather()
	if err != nil {
		p.End(0)
		return nil, err
	}
	c := &Conn{Process: p, notify: notify, incoming: make(chan []Message, 4), written: make(chan struct{}, 1)}
	go c.write()
	go c.read(stdout, s)
	return c, nil
}

// Send queues encoded messages.
func (c *Conn) Send(messages []byte) {
	c.mu.Lock()
	c.unsent = append(c.unsent, messages...)
	c.mu.Unlock()
	select {
	case c.written <- struct{}{}:
	default:
	}
}

func (c *Conn) write() {
	var sending []byte
	for range c.written {
		c.mu.Lock()
		sending, c.unsent = c.unsent, sending[:0]
		c.mu.Unlock()
		_, _ = c.Process.Stdin.Write(sending) // It fails only when the subprocess is gone, which the reader reports.
		if cap(sending) > 4<<20 {
			sending = nil
		}
	}
	_ = c.Process.Stdin.Close()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func (c *Conn) read(stdout *process.Gatherer, s Serializer) {
	defer stdout.Close()
	d := &decoder{limit: maxMessageBytes}
	var arrivals process.Arrivals
	handOver := func() {
		if len(d.messages) > 0 {
			d.messages[len(d.messages)-1].Arrival = arrivals.Next(len(c.incoming) == cap(c.incoming))
			c.incoming <- d.take()
			c.notify()
		}
	}
	// Whole messages are handed over before each read, which may wait.
	d.from = bufio.NewReaderSize(readerFunc(func(buffer []byte) (int, error) {
		if handOver(); c.Linger.Load() {
			return stdout.ReadAfter(time.Millisecond, buffer)
		}
		return stdout.Read(buffer)
	}), readBuffer)
	c.readErr = d.run(s)
	handOver()
	close(c.incoming)
	c.notify()
}

// Poll returns the messages of one read, if any are waiting. An error means that there will be no more.
func (c *Conn) Poll() (messages []Message, err error) {
	if messages, c.unread = c.unread, nil; len(messages) > 0 {
		c.notify()
		return messages, nil
	}
	select {
	case messages, ok := <-c.incoming:
		if !ok {
			return nil, c.readErr
		}
		c.notify() // Signals merge, so more may be waiting unannounced.
		return messages, nil
	default:
		return nil, nil
	}
}

// Await returns the next message, or the cause of ctx's end.
func (c *Conn) Await(ctx context.Context) (m Message, err error) {
	if len(c.unread) == 0 {
		var ok bool
		select {
		case c.unread, ok = <-c.incoming:
			if !ok {
				return m, c.readErr
			}
		case <-ctx.Done():
			return m, context.Cause(ctx)
		}
	}
	m, c.unread = c.unread[0], c.unread[1:]
	return m, nil
}

// PutBack undoes Await.
func (c *Conn) PutBack(m Message) { c.unread = append([]Message{m}, c.unread...) }

// Close hangs up, and ends the subprocess if it has not exited after grace. It reports whether it had.
func (c *Conn) Close(grace time.Duration) (exited bool) {
	c.finish(func() {
		select {
		case <-c.Process.Exited:
			exited = true
		case <-time.After(grace):
		}
		c.Process.Terminate()
	})
	return exited
}

// Bury ends a subprocess that cannot go on because of cause. It also returns the last stray text that nobody had read.
func (c *Conn) Bury(cause error) (d *process.Death, stray []byte) {
	stray = c.finish(func() { d = c.Process.Bury(cause) })
	return d, stray
}

// finish discards what is read while end runs, so that neither the subprocess nor the reader is left waiting.
func (c *Conn) finish(end func()) (stray []byte) {
	close(c.written)
	var discarding sync.WaitGroup
	discarding.Go(func() {
		for messages := range c.incoming {
			if last := messages[len(messages)-1]; last.Command == Stray {
				stray = last.Body
			}
		}
	})
	end()
	discarding.Wait()
	return stray
}
