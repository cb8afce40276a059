package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// usage is the mean over the running validators.
type usage struct{ cpuMs, residentMb, diskBytes float64 }

func (c *cluster) usage() (mean usage) {
	count := float64(len(c.running))
	for id, validator := range c.running {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", validator.Process.Pid))
		must(err)
		fields := strings.Fields(string(stat))
		field := func(index int) float64 {
			value, err := strconv.ParseFloat(fields[index], 64)
			must(err)
			return value
		}
		const user, system, residentPages, tickMs = 13, 14, 23, 10
		mean.cpuMs += (field(user) + field(system)) * tickMs / count
		mean.residentMb += field(residentPages) * float64(os.Getpagesize()) / (1 << 20) / count
		mean.diskBytes += folderBytes(filepath.Join(c.dirOf(id), "data")) / count
	}
	return mean
}

func folderBytes(dir string) (total float64) {
	filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				total += float64(info.Size())
			}
		}
		return nil
	})
	return total
}

func roundTripMs(port int) float64 {
	const calls = 3
	call(port, "health")
	start := time.Now()
	for range calls {
		call(port, "health")
	}
	return time.Since(start).Seconds() * 1000 / calls
}

func measure(rowName string, r row) {
	var c cluster
	defer c.stop()
	c.start(rowName, r)
	l := newLoad(r)
	l.commitOne()
	if r.delay > 0 {
		fmt.Printf("rtt=%.1f ", roundTripMs(r.via(firstRPCPort)))
	}
	if r.oneDown {
		c.killOne()
	}
	l.start(len(c.running))
	time.Sleep(r.warm)

	before := c.usage()
	w := l.observe(r.measure)
	after := c.usage()
	count := len(w.latenciesMs)
	if count == 0 {
		panic("nothing committed")
	}
	if reply := call(firstRPCPort, "abci_query"); !strings.Contains(reply, fmt.Sprintf(`"%d"`, accounts*openingBalance)) {
		panic("the balances do not add up: " + reply)
	}
	slices.Sort(w.latenciesMs)
	perSecond := float64(count) / w.last.Sub(w.first).Seconds()
	committed := perSecond * r.measure.Seconds()
	fmt.Printf("tps=%.1f p50=%.1f p99=%.1f cpu_ms/tx/node=%.3f rss=%.0fMB du/tx=%.0fB failures=%d\n",
		perSecond, w.latenciesMs[count/2], w.latenciesMs[count*99/100], (after.cpuMs-before.cpuMs)/committed,
		after.residentMb, (after.diskBytes-before.diskBytes)/committed, l.failures.Load())
}
