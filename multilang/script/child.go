package script

import (
	"bytes"
	"sync"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/multilang/internal/process"
)

// A child is a program whose output is taken as it comes.
type child struct {
	*process.Process
	decoder   *decoder
	stopwatch *process.Stopwatch
	// blocks is closed once the program has ended and all its output has been put there.
	blocks chan block

	mu      sync.Mutex
	unsent  [][]byte // A nil one ends the input.
	arrived chan struct{}
}

func (d *definition) startChild(task component.Task) (*child, *failure) {
	p, f := d.start()
	if f != nil {
		return nil, f
	}
	p.Stderr.RelayTo(task.Log())
	c := &child{Process: p, decoder: d.layout.newDecoder(), blocks: make(chan block, 4), arrived: make(chan struct{}, 1)}
	c.stopwatch = p.ChargeTo(task)
	go c.write()
	go func() {
		var arrivals process.Arrivals
		for s := newSplitter(p.Stdout, d.layout.format); s.scan(); task.Wake() {
			if s.block.unended { // Whether it is whole depends on the exit status.
				<-p.Exited
			}
			s.block.text, s.block.arrival = bytes.Clone(s.block.text), arrivals.Next(len(c.blocks) == cap(c.blocks))
			c.blocks <- s.block
		}
		<-p.Exited
		p.End(0)
		_ = p.Stdout.Close() // It has been read to its end.
		close(c.blocks)
		task.Wake()
	}()
	return c, nil
}

// send queues text for the program's input, without waiting.
func (c *child) send(text []byte) {
	c.mu.Lock()
	c.unsent = append(c.unsent, text)
	c.mu.Unlock()
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *child) endInput() { c.send(nil) }

func (c *child) write() {
	defer c.Stdin.Close()
	for {
		select {
		case <-c.arrived:
		case <-c.Exited:
			return
		}
		c.mu.Lock()
		texts := c.unsent
		c.unsent = nil
		c.mu.Unlock()
		for _, text := range texts {
			if _, err := c.Stdin.Write(text); text == nil || err != nil {
				return
			}
		}
	}
}

// poll returns the next block, which is empty if none has come, and whether any more can.
func (c *child) poll() (b block, open bool) {
	select {
	case b, open = <-c.blocks:
		return b, open
	default:
		return b, true
	}
}

// windUp ends the program's input, gives it grace to exit, and counts the records that it still prints.
func (c *child) windUp(grace time.Duration) (records int, exited bool) {
	c.endInput()
	deadline := time.AfterFunc(grace, c.Terminate)
	for b := range c.blocks {
		for ; len(b.text) > 0; records++ {
			b.next()
		}
	}
	return records, deadline.Stop()
}
