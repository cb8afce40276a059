package main

import (
	"encoding/binary"
	"fmt"

	"github.com/cometbft/cometbft/crypto/ed25519"
)

const (
	users          = 64
	accounts       = 100_000
	openingBalance = 1_000_000
	// A lane is one closed loop, with its own rising nonce. It signs as user lane%users.
	lanes = 32768

	bodyBytes = 26
	txBytes   = bodyBytes + ed25519.SignatureSize
)

var bigEndian = binary.BigEndian

// A transfer is sent as its fields in order, then its signature. User n owns the accounts that leave n modulo users.
type transfer struct {
	lane     uint16
	nonce    uint64
	from, to uint32
	amount   uint64
}

func (t transfer) body() []byte {
	b := bigEndian.AppendUint16(make([]byte, 0, txBytes), t.lane)
	b = bigEndian.AppendUint64(b, t.nonce)
	b = bigEndian.AppendUint32(b, t.from)
	b = bigEndian.AppendUint32(b, t.to)
	return bigEndian.AppendUint64(b, t.amount)
}

func parseTransfer(tx []byte) (t transfer, wellFormed bool) {
	if len(tx) != txBytes {
		return t, false
	}
	t = transfer{
		lane: bigEndian.Uint16(tx), nonce: bigEndian.Uint64(tx[2:]),
		from: bigEndian.Uint32(tx[10:]), to: bigEndian.Uint32(tx[14:]), amount: bigEndian.Uint64(tx[18:]),
	}
	return t, t.lane < lanes && t.from < accounts && t.to < accounts && t.from%users == uint32(t.lane%users)
}

// Every process derives the same keys.
func keyOf(kind string, index int) ed25519.PrivKey {
	return ed25519.GenPrivKeyFromSecret(fmt.Append(nil, kind, index))
}
