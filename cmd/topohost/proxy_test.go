package main

import (
	"net"
	"testing"
)

// anyPort is the address for a proxy that needs no particular one.
const anyPort = "127.0.0.1:0"

// startProxy listens at address until the test ends. For each connection it connects
// to server, lets pass carry what it will between the two, and then closes both.
func startProxy(t *testing.T, address, server string, pass func(host, server net.Conn)) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go func() {
				defer near.Close()
				if far, err := net.Dial("tcp", server); err == nil {
					defer far.Close()
					pass(near, far)
				}
			}()
		}
	}()
	return listener
}
