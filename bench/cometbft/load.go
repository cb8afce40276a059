package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

const (
	maxBatch        = 256
	postsInFlight   = 8
	firstCommitLane = lanes - 1
)

// load is the client. It submits in JSON-RPC batches, and trusts the first validator's word on what committed.
type load struct {
	row    row
	keys   [users]ed25519.PrivateKey
	nonces [lanes]atomic.Uint64
	// queues hold, for each running validator, the lanes whose next transfer goes to it.
	queues   []chan int
	failures atomic.Int64

	mutex  sync.Mutex
	turn   int
	sentAt [lanes]time.Time
	window *window
}

// A window runs from the first notice of a block after warm-up to the last one before the end.
type window struct {
	first, last time.Time
	latenciesMs []float64
}

func newLoad(r row) *load {
	l := &load{row: r}
	for user := range l.keys {
		l.keys[user] = ed25519.PrivateKey(keyOf("user", user))
	}
	return l
}

func (l *load) appendRequest(request []byte, method string, lane int) []byte {
	user := lane % users
	from := rand.IntN((accounts-user+users-1)/users)*users + user
	to := (from + 1 + rand.IntN(accounts-1)) % accounts
	tx := transfer{uint16(lane), l.nonces[lane].Add(1), uint32(from), uint32(to), 5}.body()
	tx = append(tx, ed25519.Sign(l.keys[user], tx)...)
	request = append(request, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":{"tx":"`...)
	return append(base64.StdEncoding.AppendEncode(request, tx), `"}}`...)
}

// commitOne returns once the chain has made a block.
func (l *load) commitOne() {
	request := l.appendRequest(nil, "broadcast_tx_commit", firstCommitLane)
	replies := make(chan []byte, validators)
	for id := range validators {
		if id == 0 || !l.row.mempoolGossip {
			go func() { replies <- post(firstRPCPort+id, request) }()
		}
	}
	if reply := <-replies; bytes.Contains(reply, []byte(`"error"`)) {
		panic("the first transaction failed: " + string(reply))
	}
}

func (l *load) start(running int) {
	for range running {
		l.queues = append(l.queues, make(chan int, lanes))
	}
	for id := range l.queues {
		go l.drain(id)
	}
	socket, _, err := websocket.DefaultDialer.Dial("ws://"+loopback(l.row.via(firstRPCPort))+"/websocket", nil)
	must(err)
	const subscribe = `{"jsonrpc":"2.0","id":1,"method":"subscribe","params":{"query":"tm.event='NewBlock'"}}`
	must(socket.WriteMessage(websocket.TextMessage, []byte(subscribe)))
	_, _, err = socket.ReadMessage()
	must(err)
	go l.follow(socket)

	l.mutex.Lock()
	defer l.mutex.Unlock()
	for lane := range l.row.outstanding {
		l.submit(lane)
	}
}

func (l *load) submit(lane int) {
	l.sentAt[lane] = time.Now()
	if l.row.submitTo == eachInTurn {
		l.turn = (l.turn + 1) % len(l.queues)
	}
	l.queues[l.turn] <- lane
}

func (l *load) drain(id int) {
	const method = "broadcast_tx_async"
	queue, slots := l.queues[id], make(chan struct{}, postsInFlight)
	for lane := range queue {
		slots <- struct{}{}
		batch := l.appendRequest([]byte{'['}, method, lane)
		for size := 1; size < maxBatch && len(queue) > 0; size++ {
			batch = l.appendRequest(append(batch, ','), method, <-queue)
		}
		batch = append(batch, ']')
		for other := 1; other < len(l.queues) && l.row.submitTo == everyOne; other++ {
			go l.send(other, batch)
		}
		go func() { l.send(id, batch); <-slots }()
	}
}

func (l *load) send(id int, batch []byte) {
	reply := post(l.row.via(firstRPCPort+id), batch)
	l.failures.Add(int64(bytes.Count(reply, []byte(`"error"`)) - bytes.Count(reply, []byte("already exists"))))
}

type blockNotice struct {
	Error  any
	Result struct {
		Data struct {
			Value struct {
				Block     struct{ Data struct{ Txs [][]byte } }
				Finalized struct {
					Results []struct{ Code int } `json:"tx_results"`
				} `json:"result_finalize_block"`
			}
		}
	}
}

func (l *load) follow(socket *websocket.Conn) {
	for {
		_, message, err := socket.ReadMessage()
		if err != nil {
			return
		}
		now := time.Now()
		var notice blockNotice
		must(json.Unmarshal(message, &notice))
		if notice.Error != nil {
			fmt.Println("the subscription failed:", notice.Error)
		}
		block := notice.Result.Data.Value
		l.mutex.Lock()
		for i, tx := range block.Block.Data.Txs {
			t, _ := parseTransfer(tx)
			if block.Finalized.Results[i].Code != 0 {
				l.failures.Add(1)
			} else if t.lane != firstCommitLane {
				l.window.record(l.sentAt[t.lane], now)
				l.submit(int(t.lane))
			}
		}
		l.mutex.Unlock()
	}
}

func (w *window) record(sent, now time.Time) {
	switch {
	case w == nil:
	case w.first.IsZero():
		w.first = now
	case now.After(w.first):
		w.latenciesMs = append(w.latenciesMs, now.Sub(sent).Seconds()*1000)
		w.last = now
	}
}

func (l *load) observe(duration time.Duration) *window {
	w := &window{}
	l.mutex.Lock()
	l.window = w
	l.mutex.Unlock()
	time.Sleep(duration)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.window = nil
	return w
}
