package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// Four validators tolerate one fault, as six Psephos replicas do.
	validators   = 4
	firstP2PPort = 28600
	firstRPCPort = 28620
)

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

var httpClient = &http.Client{
	Transport: &http.Transport{MaxIdleConnsPerHost: 200, DisableCompression: true},
	Timeout:   15 * time.Second,
}

// post gives the reply. A failure to get one reads as an RPC error.
func post(port int, request []byte) []byte {
	response, err := httpClient.Post("http://"+loopback(port), "application/json", bytes.NewReader(request))
	if err != nil {
		return []byte(`"error" ` + err.Error())
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return reply
}

func call(port int, method string) string {
	return string(post(port, []byte(`{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{}}`)))
}

type cluster struct {
	dir      string
	children []*exec.Cmd
	// running holds the validators that are up, by id.
	running []*exec.Cmd
}

func (c *cluster) dirOf(id int) string { return filepath.Join(c.dir, fmt.Sprint("validator-", id)) }

func (c *cluster) spawn(args ...string) *exec.Cmd {
	child := exec.Command(os.Args[0], args...)
	child.Stderr = os.Stderr
	child.Env = append(os.Environ(), "GOGC=400", "GOMAXPROCS=1")
	child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(child.Start())
	c.children = append(c.children, child)
	return child
}

func (c *cluster) start(rowName string, r row) {
	var err error
	c.dir, err = os.MkdirTemp("", "cometbft-bench-")
	must(err)
	if r.delay > 0 {
		c.spawn(rowName, "relay")
	}
	for id := range validators {
		c.running = append(c.running, c.spawn(rowName, "validator", fmt.Sprint(id), c.dirOf(id)))
	}
	deadline := time.Now().Add(10 * time.Second)
	for id := range validators {
		for !isReady(firstRPCPort + id) {
			if time.Now().After(deadline) {
				panic("the validators did not become ready")
			}
			time.Sleep(25 * ms)
		}
	}
}

func isReady(port int) bool {
	return strings.Contains(call(port, "status"), `"catching_up":false`) &&
		strings.Contains(call(port, "net_info"), fmt.Sprintf(`"n_peers":"%d"`, validators-1))
}

func (c *cluster) killOne() {
	last := len(c.running) - 1
	must(c.running[last].Process.Kill())
	c.running = c.running[:last]
}

func (c *cluster) stop() {
	for _, child := range c.children {
		child.Process.Kill()
		child.Wait()
	}
	os.RemoveAll(c.dir)
}
