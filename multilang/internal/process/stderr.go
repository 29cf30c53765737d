package process

import (
	"bufio"
	"io"
	"log/slog"
	"strings"
	"sync"
)

const (
	keptLines   = 30
	longestLine = 8 << 10 // A longer one is passed on in pieces.
)

// Stderr drains what a process prints, so that it never blocks, and keeps the end.
type Stderr struct {
	ended chan struct{}

	mu    sync.Mutex
	lines []string
	log   *slog.Logger
}

func newStderr(from io.ReadCloser) *Stderr {
	s := &Stderr{ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		defer from.Close()
		for reader := bufio.NewReaderSize(from, longestLine); ; {
			line, _, err := reader.ReadLine()
			if err != nil {
				return
			}
			s.add(strings.ToValidUTF8(string(line), "\uFFFD"))
		}
	}()
	return s
}

func (s *Stderr) add(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines[max(0, len(s.lines)+1-keptLines):], line)
	if s.log != nil {
		s.log.Info(line)
	}
}

// RelayTo logs the lines kept so far, unless it has done so, and from now on each new one.
func (s *Stderr) RelayTo(log *slog.Logger) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.log == nil {
		for _, line := range s.lines {
			log.Info(line)
		}
	}
	s.log = log
}

// Last returns the last lines printed.
func (s *Stderr) Last() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(strings.Join(s.lines, "\n"))
}
