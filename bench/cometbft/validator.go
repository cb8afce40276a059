package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cometbft/cometbft/config"
	"github.com/cometbft/cometbft/libs/log"
	"github.com/cometbft/cometbft/node"
	"github.com/cometbft/cometbft/p2p"
	"github.com/cometbft/cometbft/privval"
	"github.com/cometbft/cometbft/proxy"
	"github.com/cometbft/cometbft/types"
)

func tunedConfig(r row, id int, dir string) *config.Config {
	c := config.DefaultConfig().SetRoot(dir)
	config.EnsureRoot(dir)

	c.Consensus.TimeoutCommit = 0
	c.Consensus.SkipTimeoutCommit = true
	c.Consensus.CreateEmptyBlocks = r.emptyBlocks
	c.Consensus.PeerGossipSleepDuration = r.gossipSleep
	c.Consensus.TimeoutPropose = r.proposeTimeout
	c.Consensus.TimeoutPrevote = r.voteTimeout
	c.Consensus.TimeoutPrecommit = r.voteTimeout
	c.Consensus.TimeoutProposeDelta = r.timeoutDelta
	c.Consensus.TimeoutPrevoteDelta = r.timeoutDelta
	c.Consensus.TimeoutPrecommitDelta = r.timeoutDelta

	c.P2P.ListenAddress = "tcp://" + loopback(firstP2PPort+id)
	c.P2P.PexReactor = false
	c.P2P.AddrBookStrict = false
	c.P2P.AllowDuplicateIP = true
	c.P2P.FlushThrottleTimeout = r.flushThrottle
	c.P2P.SendRate = 1 << 30
	c.P2P.RecvRate = 1 << 30
	c.P2P.MaxPacketMsgPayloadSize = 32768

	c.Mempool.Recheck = false
	c.Mempool.Size = 100_000
	c.Mempool.CacheSize = 200_000
	c.Mempool.Broadcast = r.mempoolGossip
	c.Mempool.ExperimentalMaxGossipConnectionsToNonPersistentPeers = 0

	c.RPC.ListenAddress = "tcp://" + loopback(firstRPCPort+id)
	c.RPC.MaxRequestBatchSize = 1000
	c.RPC.MaxSubscriptionClients = 1000

	c.TxIndex.Indexer = "null"
	c.Storage.DiscardABCIResponses = true
	c.DBBackend = "goleveldb"
	c.EventBusBufferCapacity = 0
	must(c.ValidateBasic())
	return c
}

func genesis() (*types.GenesisDoc, error) {
	doc := &types.GenesisDoc{
		ChainID: "bench", GenesisTime: time.Unix(1700000000, 0), ConsensusParams: types.DefaultConsensusParams(),
	}
	for id := range validators {
		doc.Validators = append(doc.Validators, types.GenesisValidator{PubKey: keyOf("validator", id).PubKey(), Power: 1})
	}
	return doc, doc.ValidateAndComplete()
}

func runValidator(r row, id int, dir string) {
	c := tunedConfig(r, id, dir)
	signer := privval.NewFilePV(keyOf("validator", id), c.PrivValidatorKeyFile(), c.PrivValidatorStateFile())
	signer.Save()
	validator, err := node.NewNode(
		c, signer, &p2p.NodeKey{PrivKey: keyOf("node", id)},
		proxy.NewConnSyncLocalClientCreator(newApp(r, filepath.Join(dir, "data", "app"))),
		genesis, config.DefaultDBProvider, node.DefaultMetricsProvider(c.Instrumentation),
		log.NewFilter(log.NewTMLogger(log.NewSyncWriter(os.Stdout)), log.AllowError()),
	)
	must(err)
	must(validator.Start())

	// CometBFT's own dialling of persistent peers first sleeps for up to three seconds.
	for other := range id {
		nodeID := p2p.PubKeyToID(keyOf("node", other).PubKey())
		address, err := p2p.NewNetAddressString(fmt.Sprint(nodeID, "@", loopback(r.via(firstP2PPort+other))))
		must(err)
		for tries := 0; tries < 200 && validator.Switch().DialPeerWithAddress(address) != nil; tries++ {
			time.Sleep(30 * ms)
		}
	}
	select {}
}
