package main

import (
	"bytes"
	"net"
	"time"
)

// The relay listens this far above each port of a validator.
const relayOffset = 100

// via gives the port by which others reach a validator's port in this row.
func (r row) via(port int) int {
	if r.delay > 0 {
		return port + relayOffset
	}
	return port
}

func runRelay(delay time.Duration) {
	for id := range validators {
		go relayPort(firstP2PPort+id, delay)
		go relayPort(firstRPCPort+id, delay)
	}
	select {}
}

func relayPort(port int, delay time.Duration) {
	listener, err := net.Listen("tcp", loopback(port+relayOffset))
	must(err)
	for {
		near, err := listener.Accept()
		must(err)
		far, err := net.Dial("tcp", loopback(port))
		if err != nil {
			near.Close()
			continue
		}
		go copyLate(near, far, delay)
		go copyLate(far, near, delay)
	}
}

func copyLate(from, to net.Conn, delay time.Duration) {
	type chunk struct {
		due  time.Time
		data []byte
	}
	held := make(chan chunk, 65536)
	defer close(held)
	go func() {
		defer to.Close()
		for c := range held {
			time.Sleep(time.Until(c.due))
			to.Write(c.data)
		}
	}()
	buffer := make([]byte, 65536)
	for {
		length, err := from.Read(buffer)
		if length > 0 {
			held <- chunk{time.Now().Add(delay), bytes.Clone(buffer[:length])}
		}
		if err != nil {
			return
		}
	}
}
