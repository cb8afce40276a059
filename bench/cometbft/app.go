package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	abci "github.com/cometbft/cometbft/abci/types"
	"github.com/cometbft/cometbft/crypto"
	"github.com/cometbft/cometbft/crypto/ed25519"
	"github.com/syndtr/goleveldb/leveldb"
	"github.com/syndtr/goleveldb/leveldb/opt"
)

const (
	codeMalformed = iota + 1
	codeStaleNonce
	codeBadSignature
	codeInsufficientFunds
)

// app is compiled into the validator. It keeps its state in memory, and fsyncs each block's writes.
type app struct {
	abci.BaseApplication
	row  row
	db   *leveldb.DB
	keys [users]crypto.PubKey

	mutex sync.Mutex
	// verified holds the transactions whose signature was checked, so that none is checked twice.
	verified map[string]struct{}
	balances [accounts]uint64
	nonces   [lanes]uint64
	batch    leveldb.Batch
	height   int64
	hash     []byte
}

func newApp(r row, dir string) *app {
	db, err := leveldb.OpenFile(dir, nil)
	must(err)
	a := &app{row: r, db: db, verified: map[string]struct{}{}, hash: make([]byte, sha256.Size)}
	for user := range a.keys {
		a.keys[user] = keyOf("user", user).PubKey()
	}
	return a
}

func (a *app) put(table byte, key uint32, value uint64) {
	keyBytes, valueBytes := [5]byte{table}, [8]byte{}
	bigEndian.PutUint32(keyBytes[1:], key)
	bigEndian.PutUint64(valueBytes[:], value)
	a.batch.Put(keyBytes[:], valueBytes[:])
}

func (a *app) flush() {
	must(a.db.Write(&a.batch, &opt.WriteOptions{Sync: true}))
	a.batch.Reset()
}

func (a *app) isSigned(t transfer, tx []byte) bool {
	return a.keys[t.lane%users].VerifySignature(tx[:bodyBytes], tx[bodyBytes:])
}

func (a *app) InitChain(context.Context, *abci.RequestInitChain) (*abci.ResponseInitChain, error) {
	for account := range a.balances {
		a.balances[account] = openingBalance
		a.put('b', uint32(account), openingBalance)
	}
	a.flush()
	a.batch = leveldb.Batch{}
	return &abci.ResponseInitChain{AppHash: a.hash}, nil
}

func (a *app) CheckTx(_ context.Context, request *abci.RequestCheckTx) (*abci.ResponseCheckTx, error) {
	t, wellFormed := parseTransfer(request.Tx)
	if !wellFormed {
		return &abci.ResponseCheckTx{Code: codeMalformed}, nil
	}
	a.mutex.Lock()
	stale := t.nonce <= a.nonces[t.lane]
	_, verified := a.verified[string(request.Tx)]
	a.mutex.Unlock()
	if stale {
		return &abci.ResponseCheckTx{Code: codeStaleNonce}, nil
	}
	if !verified {
		if !a.isSigned(t, request.Tx) {
			return &abci.ResponseCheckTx{Code: codeBadSignature}, nil
		}
		a.mutex.Lock()
		a.verified[string(request.Tx)] = struct{}{}
		a.mutex.Unlock()
	}
	return &abci.ResponseCheckTx{}, nil
}

func (a *app) verifyTogether(txs [][]byte) {
	verifier := ed25519.NewBatchVerifier()
	var unseen [][]byte
	for _, tx := range txs {
		t, wellFormed := parseTransfer(tx)
		if _, verified := a.verified[string(tx)]; wellFormed && !verified {
			must(verifier.Add(a.keys[t.lane%users], tx[:bodyBytes], tx[bodyBytes:]))
			unseen = append(unseen, tx)
		}
	}
	// A batch of three or fewer is no faster.
	if len(unseen) <= 3 {
		return
	}
	_, valid := verifier.Verify()
	for i, tx := range unseen {
		if valid[i] {
			a.verified[string(tx)] = struct{}{}
		}
	}
}

func (a *app) apply(tx []byte) uint32 {
	t, wellFormed := parseTransfer(tx)
	if !wellFormed {
		return codeMalformed
	}
	_, verified := a.verified[string(tx)]
	delete(a.verified, string(tx))
	if t.nonce <= a.nonces[t.lane] {
		return codeStaleNonce
	}
	if !verified && !a.isSigned(t, tx) {
		return codeBadSignature
	}
	a.nonces[t.lane] = t.nonce
	a.put('n', uint32(t.lane), t.nonce)
	if a.balances[t.from] < t.amount {
		return codeInsufficientFunds
	}
	a.balances[t.from] -= t.amount
	a.balances[t.to] += t.amount
	a.put('b', t.from, a.balances[t.from])
	a.put('b', t.to, a.balances[t.to])
	return abci.CodeTypeOK
}

func (a *app) FinalizeBlock(_ context.Context, block *abci.RequestFinalizeBlock) (*abci.ResponseFinalizeBlock, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.row.batchVerify {
		a.verifyTogether(block.Txs)
	}
	results := make([]*abci.ExecTxResult, len(block.Txs))
	for i, tx := range block.Txs {
		results[i] = &abci.ExecTxResult{Code: a.apply(tx)}
	}
	if a.row.appHash && len(block.Txs) > 0 {
		hash := sha256.New()
		hash.Write(a.hash)
		hash.Write(a.batch.Dump())
		a.hash = hash.Sum(nil)
	}
	a.height = block.Height
	return &abci.ResponseFinalizeBlock{TxResults: results, AppHash: a.hash}, nil
}

func (a *app) Commit(context.Context, *abci.RequestCommit) (*abci.ResponseCommit, error) {
	a.put('h', 0, uint64(a.height))
	a.batch.Put([]byte("H"), a.hash)
	a.flush()
	return &abci.ResponseCommit{}, nil
}

// Query gives the sum of all balances.
func (a *app) Query(context.Context, *abci.RequestQuery) (*abci.ResponseQuery, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	var sum uint64
	for _, balance := range a.balances {
		sum += balance
	}
	return &abci.ResponseQuery{Log: fmt.Sprint(sum)}, nil
}
