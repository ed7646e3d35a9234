//go:build linux

package main

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
)

// link relays TCP to brokers on loopback. While it is cut, bytes vanish and neither end is told.
type link struct {
	// urls stand for the brokers', as --broker takes them.
	urls string
	cut  atomic.Bool
}

func newLink(t *testing.T, brokers ...string) *link {
	l := &link{}
	var urls []string
	for _, broker := range brokers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		urls = append(urls, "http://"+listener.Addr().String())
		go l.accept(listener, strings.TrimPrefix(broker, "http://"))
	}
	l.urls = strings.Join(urls, ",")
	return l
}

func (l *link) accept(listener net.Listener, address string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			near.Close()
			continue
		}
		go l.carry(near, far)
		go l.carry(far, near)
	}
}

func (l *link) carry(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		size, err := from.Read(buffer)
		if l.cut.Load() {
			// A stream with a hole must not go on.
			io.Copy(io.Discard, from)
			return
		}
		if _, refused := to.Write(buffer[:size]); err != nil || refused != nil {
			return
		}
	}
}
