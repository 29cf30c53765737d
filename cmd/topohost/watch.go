package main

import (
	"context"
	"time"

	"github.com/topohost/topohost/host"
	"github.com/topohost/topohost/multilang"
)

// restartGrace is how long a run may take to stop for a restart. After that it is cut off, which is as safe as any crash.
const restartGrace = 3 * time.Second

// watch runs the topology again whenever a change needs more than the reload of a bolt.
func (s *session) watch(ctx context.Context, file host.File) error {
	watcher, watched := multilang.NewWatcher(file.Path), file
	watched.Catalog = watcher.Catalog(file.Catalog)
	for ; ; s.Fresh = false {
		run, err := s.open(&watched)
		if run == nil {
			return err
		}
		s.Log.Info("watching " + file.Path + " and the files of its Python and Ruby bolts")
		running, cutOff := context.WithCancel(ctx)
		changed := make(chan bool)
		go func() {
			err := watcher.Await(running, func(reason string) bool { return s.accepts(running, file, reason) })
			if err == nil {
				run.Stop()
				time.AfterFunc(restartGrace, cutOff)
			}
			changed <- err == nil
		}()
		err = s.process(running, run)
		if cutOff(); !<-changed || s.stopping.Err() != nil {
			return s.report(run, err)
		}
		s.deadLetters += run.Status().DeadLetters
	}
}

// accepts reports whether a change leaves the topology valid.
func (s *session) accepts(ctx context.Context, file host.File, reason string) bool {
	_, err := file.Validate(ctx)
	if err == nil {
		s.Log.Info(reason + "; restarting the topology, which resumes where it is")
	} else if ctx.Err() == nil {
		s.Log.Error(reason + ", but the topology goes on as it was:\n" + err.Error())
	}
	return err == nil
}
