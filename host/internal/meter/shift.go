package meter

// A Shift is one task's use of a Meter. In a rebalance the old task and the new overlap,
// and only one of them can say which phase the Meter is in: the latest that has begun to work.
//
// A nil Shift ignores Add and Enter.
type Shift struct {
	*Meter
	number int
}

// NewShift returns one that follows all earlier ones.
func (m *Meter) NewShift() *Shift {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shifts++
	return &Shift{m, m.shifts}
}

// Add increases a counter.
func (s *Shift) Add(counter Counter, amount int64) {
	if s == nil || amount == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reading.Counts[counter] += amount
}

// Enter ends the present phase and starts another.
func (s *Shift) Enter(phase Counter) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.number == s.onDuty || s.number > s.onDuty && phase == Working {
		s.bringUpToDate()
		s.onDuty, s.phase = s.number, phase
	}
}
