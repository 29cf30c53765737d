package main

import (
	"context"
	"errors"
	"time"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/multilang"
)

// restartGrace is how long a run may take to stop for a restart. After that it is cut off, which is as safe as any crash.
const restartGrace = 3 * time.Second

// A watchedSession runs the topology again whenever a change needs more than the reload of a bolt.
type watchedSession struct {
	*session
	file    host.File
	watcher *multilang.Watcher
}

func (s *session) watch(ctx context.Context, file host.File) error {
	w := watchedSession{s, file, multilang.NewWatcher(file.Path)}
	for edited := false; ; edited, s.Fresh = true, false {
		changed, err := w.runUntilChanged(ctx)
		if changed {
			s.began = time.Now()
			continue
		} else if err == nil || !edited || s.stopping.Err() != nil || errors.Is(err, errDeadLetters) {
			return err
		}
		// Checking an edit does not set classes up or open the state, so it can miss a slip.
		s.Log.Error("the topology has stopped, and starts again at the next save:\n" + err.Error())
		if w.watcher.Await(s.stopping, true, w.accepts("stays stopped")) != nil {
			return err
		}
	}
}

func (w watchedSession) runUntilChanged(ctx context.Context) (bool, error) {
	run, err := w.open(w.loading(true))
	if run == nil {
		return false, err
	}
	w.watcher.Loaded()
	w.Log.Info("watching " + w.file.Path + " and the files of its Python and Ruby bolts")
	running, cutOff := context.WithCancel(ctx)
	changed := make(chan bool)
	go func() {
		err := w.watcher.Await(running, false, w.accepts("goes on as it was"))
		if err == nil {
			run.Stop()
			time.AfterFunc(restartGrace, cutOff)
		}
		changed <- err == nil
	}()
	err = w.process(running, run)
	cutOff()
	again := <-changed
	if w.stopping.Err() != nil || !again && err == nil {
		return false, w.report(run, err)
	}
	w.deadLetters += run.Status().DeadLetters
	return again, err
}

func (w watchedSession) loading(toRun bool) *host.File {
	w.file.Catalog = w.watcher.Catalog(w.file.Catalog, toRun)
	return &w.file
}

// accepts returns a check that a change leaves the topology valid. otherwise is what the topology does if not.
func (w watchedSession) accepts(otherwise string) func(ctx context.Context, reason string) bool {
	return func(ctx context.Context, reason string) bool {
		_, err := w.loading(false).Validate(ctx)
		if err == nil {
			w.Log.Info(reason + "; restarting the topology, which resumes where it is")
		} else if ctx.Err() == nil {
			w.Log.Error(reason + ", but the topology " + otherwise + ":\n" + err.Error())
		}
		return err == nil
	}
}
