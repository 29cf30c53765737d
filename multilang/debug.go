package multilang

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/topohost/topohost/host/unstable/capability"
)

// Debug has the SDK read what a task would have sent it from a file, which leaves the terminal to the debugger.
func (f *function) Debug(ctx context.Context, rerun capability.Rerun) (*exec.Cmd, error) {
	if !f.language.debugs {
		return nil, errors.New("it is not a Python function")
	}
	c := f.children[0].codec
	batch, err := f.encodeRerun(c, rerun)
	if err != nil {
		return nil, err
	}
	opening := f.opening
	// Time spent in the debugger is no hang.
	opening.Attempts, opening.Timeout = 1, math.MaxInt32
	script := handshake(f.plan, f.plan.TaskIDs[f.plan.Name][0], []codec{c}, false)
	for _, message := range []*frame{c.encode(opening), batch} {
		binary.BigEndian.PutUint32(message.data, uint32(len(message.data)-frameHeader))
		script = append(script, message.data...)
	}
	program, err := f.command.Program()
	if err != nil {
		return nil, err
	}
	mode, args := "--debug", f.command.Args[1:]
	if rerun.FromStart {
		mode = "--step"
	}
	cmd := exec.CommandContext(ctx, program, slices.Insert(slices.Clone(args), len(args)-1, mode)...)
	cmd.Dir = f.command.Dir
	cmd.Env = append(cmd.Environ(), f.command.Env...)
	file, err := namelessFile(script)
	cmd.ExtraFiles = []*os.File{file}
	return cmd, err
}

func (f *function) encodeRerun(c codec, rerun capability.Rerun) (*frame, error) {
	j, binding := job{in: rerun.In}, &f.bindings[rerun.In.Input]
	batch, err := binding.encode(c, &j.in)
	if err != nil {
		return nil, fmt.Errorf("the function does not get as far as being called: %w", err)
	} else if !f.plan.Keyed {
		return batch, nil
	}
	if f.plan.Timing != nil {
		at := time.Now().UnixMilli()
		if f.times.Time != nil {
			at, err = f.times.Parse(&j.in, 0)
		}
		if err != nil {
			return nil, fmt.Errorf("the function does not get as far as being called: %w", err)
		}
		// Having reached no time, the tuple sets off no timer and lets nothing expire.
		j.moments = []moment{{at: at}}
	}
	var cache slotTable
	if _, err := cache.assign(&j, binding.key, rerun.State); err != nil {
		return nil, err
	}
	return batch, batch.addKeys(c, &cache, &j)
}

// namelessFile returns a file that is gone once it is closed, ready to be read.
func namelessFile(content []byte) (*os.File, error) {
	file, err := os.CreateTemp("", "topohost-")
	if err != nil {
		return nil, err
	}
	_, err = file.WriteAt(content, 0)
	return file, errors.Join(err, os.Remove(file.Name()))
}
