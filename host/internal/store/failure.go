package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
)

// Health returns a context that ends if the store fails, even in the background. Its cause says why.
func (s *Store) Health() context.Context { return s.health }

// fail makes every write, now and later, return an error. The store's goroutines and files are left behind.
func (s *Store) fail(cause error) {
	advice := "The next run resumes from the last checkpoint"
	if errors.Is(cause, syscall.ENOSPC) || errors.Is(cause, syscall.EDQUOT) {
		advice = "The disk is full. Make room, and the next run resumes from the last checkpoint"
	}
	s.sicken(fmt.Errorf("the store in %s has failed: %w\n%s", s.dir, cause, advice))
}

// write runs what may change the disk, and waits for it unless the store fails; see package halting.
func (s *Store) write(operation func() error) error {
	done := make(chan error, 1)
	if s.health.Err() == nil {
		go func() { done <- operation() }()
	}
	select {
	case err := <-done:
		return err
	case <-s.health.Done():
		return context.Cause(s.health)
	}
}

// update makes the changes that fill puts in a batch durable.
func (s *Store) update(fill func(batch *pebble.Batch) error) error {
	return s.write(func() error {
		batch := s.db.NewBatch()
		defer batch.Close()
		if err := fill(batch); err != nil {
			return err
		}
		return batch.Commit(pebble.Sync)
	})
}

func (s *Store) set(key, value []byte) error {
	return s.update(func(batch *pebble.Batch) error { return batch.Set(key, value, nil) })
}

// release closes a snapshot, which can wait for a write. The only error is a failure of the store, which others report.
func (s *Store) release(snapshot *pebble.Snapshot) { _ = s.write(snapshot.Close) }

type pebbleLogger struct {
	log  *slog.Logger
	fail func(error)
}

func (pebbleLogger) Infof(string, ...any) {}

func (l pebbleLogger) Errorf(format string, args ...any) {
	l.log.Error("store: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return.
func (l pebbleLogger) Fatalf(format string, args ...any) {
	l.fail(fmt.Errorf(format, args...))
	select {}
}
