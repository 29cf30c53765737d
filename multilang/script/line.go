package script

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/topohost/topohost/host/component"
	"github.com/topohost/topohost/host/tuple"
	"github.com/topohost/topohost/multilang/internal/process"
)

const (
	// parcelsInFlight keeps the program busy. The engine sizes each by the bolt's speed.
	parcelsInFlight = 4
	// firstSilence is how long a program may owe its first answers before the log suggests why.
	firstSilence = 2 * time.Second
	// flushGrace is how long a silent program gets, once its input has ended, to show that it was only buffering.
	flushGrace = time.Second

	oneForOne = `With "per": "line" a program must print exactly one line for each line that it reads (jq needs -c for that). ` +
		`For one that drops or adds lines, use "per": "batch"`
)

// A lineBolt keeps one program running, and takes its nth line as the answer to the nth tuple.
// A program that breaks that rule ends the run, so that no checkpoint has the wrong answers.
type lineBolt struct {
	feeder
	child *child // Nil between a death and the next tuple.

	sent    int // The first this many tuples are with the child.
	careful int // This many go singly, because one of them may have killed a child.
	heard   time.Time
	flushes bool // The program has once answered all that it was sent, so it does not buffer.
	warned  bool // That it may.
}

func openLineBolt(d *definition, task component.Task) *lineBolt {
	b := &lineBolt{feeder: newFeeder(d, task)}
	_ = b.startProgram() // It may be slow to start. If it cannot, the first tuple finds that out.
	return b
}

func (b *lineBolt) startProgram() (f *failure) {
	if b.child, f = b.startChild(b.task); f == nil {
		if b.schedule.Started(); b.encoder.header != nil {
			b.child.send(b.encoder.header)
		}
	}
	return f
}

func (b *lineBolt) Advance(ctx context.Context) (_ component.Backlog, err error) {
	if b.child != nil {
		err = b.receive(ctx)
	}
	if err == nil && b.child == nil && b.rows > 0 && b.schedule.Due() {
		if f := b.startProgram(); f != nil {
			b.sent = 1
			err = b.recoverFrom(ctx, f)
		} else {
			b.task.Restarted()
		}
	}
	if err != nil {
		return component.Backlog{}, err
	}
	if b.child != nil {
		b.send()
	}
	return component.Backlog{Steps: b.steps(), Full: len(b.parcels) >= parcelsInFlight}, b.task.Waiting(b.failures.PausedBy())
}

func (b *lineBolt) Close() error {
	if b.child == nil {
		return nil
	} else if b.rows > 0 {
		b.dismiss()
		return nil
	}
	extra, exited := b.child.windUp(process.ExitGrace)
	if exited && !b.succeeded(b.child.Process) {
		b.task.Log().Warn("at the end of its input, with every line answered, it " + b.exit(b.child.Process).Error())
	}
	if extra > b.headersOwed() {
		return b.surplus()
	}
	return nil
}

func (b *lineBolt) dismiss() {
	b.child.End(0)
	b.child.windUp(flushGrace)
	b.child, b.sent = nil, 0
}

func (b *lineBolt) headersOwed() int {
	if b.child.decoder.awaitsHeader() {
		return 1
	}
	return 0
}

func (b *lineBolt) send() {
	upTo := b.rows
	if b.careful > 0 {
		upTo = min(upTo, 1)
	}
	if b.sent == 0 {
		b.heard = b.task.Now()
	}
	if upTo > b.sent {
		b.child.stopwatch.Sent(upTo)
	}
	for _, p := range b.between(b.sent, upTo) {
		b.child.send(b.encoder.appendAll(make([]byte, 0, p.in.Size()), &p.in))
	}
	if b.sent = upTo; b.sent > 0 {
		b.task.WakeAt(b.heard.Add(b.plan.Settings.ProcessTimeout))
		if !b.flushes && !b.warned {
			b.task.WakeAt(b.heard.Add(firstSilence))
		}
	}
}

// receive handles one block of answers, the end of the child, or its silence.
func (b *lineBolt) receive(ctx context.Context) error {
	answers, open := b.child.poll()
	switch silence := b.task.Now().Sub(b.heard); {
	case !open:
		return b.recoverFrom(ctx, b.exit(b.child.Process))
	case len(answers.text) > 0:
		b.heard = b.task.Now()
		b.task.Wake() // Another block may be waiting.
		return b.take(answers)
	case b.sent == 0:
	case silence >= b.plan.Settings.ProcessTimeout:
		return b.diagnose(ctx)
	case silence >= firstSilence && !b.flushes && !b.warned:
		b.warned = true
		b.task.Log().Warn(fmt.Sprintf("no answer for %s. Unless it is only slow, the program is buffering its output "+
			"or dropping lines. %s", firstSilence, bufferingFix(b.command)))
	}
	return nil
}

func (b *lineBolt) take(answers block) error {
	if answers.unended { // It may have been cut short.
		return nil
	}
	c, out, owed := b.child, b.task.Output(0), b.sent
	for len(answers.text) > 0 && b.child != nil {
		if c.decoder.awaitsHeader() {
			if record, err := c.decoder.decode(&answers, out, tuple.Origin{}); err != nil {
				return fmt.Errorf("the program %w", unreadable(record, err))
			}
			continue
		}
		if b.sent == 0 {
			return b.surplus()
		}
		in := &b.parcels[0].in
		for _, field := range b.kept[in.Input] {
			out.Value(in.Value(0, field))
		}
		b.sent, b.careful = b.sent-1, max(0, b.careful-1)
		record, err := c.decoder.decode(&answers, out, in.Origin(0))
		if err == nil {
			b.succeed(1)
		} else if err := b.suspect(b.failure(c.Process, unreadable(record, err).Error())); err != nil {
			return err
		} else if b.failures.Suspects() == 0 { // It has paused.
			b.dismiss()
		}
	}
	if b.child != nil && b.sent < owed {
		c.stopwatch.Answered(answers.arrival, owed-b.sent, b.sent)
	}
	b.flushes = b.flushes || b.sent == 0 && !c.decoder.awaitsHeader()
	return nil
}

func (b *lineBolt) surplus() error {
	return fmt.Errorf("the program printed more lines than it was given. %s\ncommand: %s", oneForOne, b.command)
}

// diagnose ends a silent program's input. One that was buffering then prints what it owes; a hung one does not.
func (b *lineBolt) diagnose(ctx context.Context) error {
	c, timeout := b.child, b.plan.Settings.ProcessTimeout
	records, exited := c.windUp(flushGrace)
	records = max(0, records-b.headersOwed())
	var fault string
	switch b.child = nil; {
	case !exited || !b.succeeded(c.Process) || b.flushes && records == b.sent:
		return b.recoverFrom(ctx, b.hang(c.Process, fmt.Sprintf("gave no answer for %s", timeout)))
	case records == b.sent:
		fault = fmt.Sprintf("the program buffers its output: it gave no answer for %s, and then all %d when its input ended. %s",
			timeout, records, bufferingFix(b.command))
	default:
		fault = fmt.Sprintf("the program owed %d line(s), and printed %d when its input ended. %s", b.sent, records, oneForOne)
	}
	return errors.New(fault + "\ncommand: " + b.command.String())
}

// recoverFrom decides what a child's death says about the tuples that it had.
func (b *lineBolt) recoverFrom(ctx context.Context, f *failure) error {
	sent := b.sent
	if b.child, b.sent = nil, 0; sent > 1 {
		b.careful = sent
	} else if sent == 1 {
		b.careful = max(b.careful, 1)
		if last, err := b.failAlone(ctx, f); last {
			b.careful = 0
			b.schedule.Forgive()
			return err
		}
	}
	if b.failures.PausedBy() == nil {
		b.schedule.RestartAfter(&f.Death)
	}
	return nil
}
