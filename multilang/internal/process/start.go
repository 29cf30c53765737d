package process

import (
	"errors"
	"sync"
)

// AsDeath returns the Death in err, or nil.
func AsDeath(err error) (death *Death) {
	errors.As(err, &death)
	return death
}

// DespiteSignals tries again after a signal, which may have been nothing to do with the code.
func DespiteSignals(try func() error) error {
	for attempt := 1; ; attempt++ {
		err := try()
		if death := AsDeath(err); death == nil || !death.Signalled || attempt == StartAttempts {
			return err
		}
	}
}

// Spares are children that were started ahead of their tasks, by task.
type Spares[Child any] []*Child

// StartSpares starts a child for each task, and at least one, all at once. Those that did start are returned with an error too.
func StartSpares[Child any](tasks int, start func(index int) (*Child, error)) (Spares[Child], error) {
	spares := make(Spares[Child], max(tasks, 1))
	errs := make([]error, len(spares))
	var all sync.WaitGroup
	for i := range spares {
		all.Go(func() {
			errs[i] = DespiteSignals(func() (err error) {
				spares[i], err = start(i)
				return err
			})
		})
	}
	all.Wait()
	return spares, errors.Join(errs...)
}

// Take returns a task's child, or nil if that has been taken.
func (s Spares[Child]) Take(index int) (c *Child) {
	c, s[index] = s[index], nil
	return c
}

// End ends the children that no task took, all at once.
func (s Spares[Child]) End(end func(*Child)) {
	var all sync.WaitGroup
	for i := range s {
		if c := s.Take(i); c != nil {
			all.Go(func() { end(c) })
		}
	}
	all.Wait()
}
