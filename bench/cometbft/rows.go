package main

import "time"

// A row is one measurement, with the best configuration found for it.
type row struct {
	outstanding   int
	warm, measure time.Duration
	submitTo      target
	// delay is added each way, between validators and between the client and a validator.
	delay   time.Duration
	oneDown bool

	gossipSleep, flushThrottle time.Duration
	// The timeouts are CometBFT's own, except where a dead proposer has to be passed over quickly.
	proposeTimeout, voteTimeout, timeoutDelta time.Duration
	emptyBlocks                               bool
	mempoolGossip                             bool
	// appHash has the application hash each block's writes. Without it, no further block follows to carry the hash.
	appHash bool
	// batchVerify checks together the signatures that the mempool has not seen.
	batchVerify bool
}

// A target says which validators get a transaction from the client.
type target int

const (
	eachInTurn target = iota
	firstOnly
	everyOne
)

const ms = time.Millisecond

func rowNamed(name string) (row, bool) {
	r := row{
		warm: 700 * ms, measure: 4 * time.Second,
		gossipSleep: ms, proposeTimeout: 3 * time.Second, voteTimeout: time.Second, timeoutDelta: 500 * ms,
		mempoolGossip: true, appHash: true,
	}
	switch name {
	case "1":
		r.outstanding, r.submitTo, r.appHash = 1, firstOnly, false
	case "16":
		r.outstanding, r.submitTo = 16, firstOnly
	case "64":
		r.outstanding, r.submitTo = 64, firstOnly
	case "256":
		r.outstanding = 256
	case "peak":
		r.outstanding, r.warm, r.measure = 4096, 2*time.Second, 10*time.Second
		r.gossipSleep, r.flushThrottle = 10*ms, 10*ms
	case "peak-no-gossip":
		r.outstanding, r.warm, r.measure = 16384, 4*time.Second, 10*time.Second
		r.gossipSleep, r.mempoolGossip, r.emptyBlocks, r.batchVerify = 2*ms, false, true, true
	case "one-down":
		r.outstanding, r.oneDown, r.measure = 16, true, 5*time.Second
		r.proposeTimeout, r.voteTimeout, r.timeoutDelta = 30*ms, 2*ms, 30*ms
	case "wan":
		r.outstanding, r.delay, r.measure = 1, 20*ms, 5*time.Second
		r.submitTo, r.mempoolGossip, r.appHash = everyOne, false, false
	default:
		return r, false
	}
	return r, true
}
