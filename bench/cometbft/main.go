// Command cometbft-bench measures one row of the benchmark on four CometBFT validators, on loopback.
// It starts itself again as each validator, and as the delay relay.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func main() {
	args := append(os.Args[1:], "", "")
	r, known := rowNamed(args[0])
	if !known {
		fmt.Fprintln(os.Stderr, "usage: cometbft-bench 1|16|64|256|peak|peak-no-gossip|one-down|wan")
		os.Exit(2)
	}
	switch args[1] {
	case "validator":
		id, err := strconv.Atoi(args[2])
		must(err)
		runValidator(r, id, args[3])
	case "relay":
		runRelay(r.delay)
	default:
		// A child's death signal is tied to the thread that started it.
		runtime.LockOSThread()
		debug.SetGCPercent(400)
		measure(args[0], r)
	}
}
