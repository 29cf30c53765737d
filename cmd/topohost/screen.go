package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// A screen is the whole of the terminal on standard output, which is as it was after close.
type screen struct{ keyboard *term.State }

// openScreen calls quit when q or Ctrl-C is pressed.
func openScreen(quit func()) *screen {
	const otherScreen, hideCursor, stopWrapping = "\x1b[?1049h", "\x1b[?25l", "\x1b[?7l"
	s := new(screen)
	if s.keyboard, _ = term.MakeRaw(int(os.Stdin.Fd())); s.keyboard != nil { // Without one, Ctrl-C is still a signal.
		go func() {
			defer quit()
			for keys := make([]byte, 64); ; {
				if n, err := os.Stdin.Read(keys); err != nil || bytes.ContainsAny(keys[:n], "qQ\x03\x04") {
					return
				}
			}
		}()
	}
	fmt.Print(otherScreen + hideCursor + stopWrapping)
	return s
}

// show replaces what is on the screen. The terminal cuts off what is too wide.
func (s *screen) show(lines []string) error {
	const home, eraseLine, eraseBelow = "\x1b[H", "\x1b[2K", "\x1b[J"
	if _, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && height > 2 && len(lines) >= height {
		lines = append(lines[:height-2:height-2], fmt.Sprintf("… and %d more lines", len(lines)-(height-2)))
	}
	_, err := fmt.Print(home + eraseLine + strings.Join(lines, "\r\n"+eraseLine) + "\r\n" + eraseBelow)
	return err
}

func (s *screen) close() {
	const wrap, showCursor, usualScreen = "\x1b[?7h", "\x1b[?25h", "\x1b[?1049l"
	fmt.Print(wrap + showCursor + usualScreen)
	if s.keyboard != nil {
		_ = term.Restore(int(os.Stdin.Fd()), s.keyboard) // The terminal has gone.
	}
}
