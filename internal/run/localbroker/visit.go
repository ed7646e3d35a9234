package localbroker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/broker/store/statedir"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// visit is a session, as its command sees it. It lasts as long as one broker does.
type visit struct {
	welcome
	channel *channel[fromBroker, fromCommand]
	log     zerolog.Logger
	// started is the broker, if this process has started it.
	started startedBroker
	// ended is closed when the connection has ended. last then says that the broker shut down in good order.
	ended chan struct{}
	last  bool

	terminal overssh.OwnTerminal
	mutex    sync.Mutex
	ssh      map[sshID]*ownSSH
}

// ownSSH is an ssh that this command has started for the broker.
type ownSSH struct {
	overssh.Process
	kept bool
}

// errTurnedAway is a broker that ended the connection without a welcome, as one does that is shutting down.
var errTurnedAway = errors.New("the broker has ended")

// startFailure is the error of a broker that could not start.
type startFailure struct{ welcome }

func (f startFailure) Error() string        { return f.Failure }
func (f startFailure) Is(target error) bool { return f.OtherStore && target == statedir.ErrOtherStore }

// beginVisit says hello, and waits for the welcome.
func beginVisit(ctx context.Context, conn *net.UnixConn, started startedBroker, options Options) (*visit, error) {
	v := &visit{channel: newChannel[fromBroker, fromCommand](conn), log: options.Log, started: started, ended: make(chan struct{}), ssh: map[sshID]*ownSSH{}}
	greeting := hello{Prompts: v.terminal.Prompts(), Buys: options.Buy, LogLevel: options.Log.GetLevel()}
	for _, variable := range os.Environ() {
		greeting.Environment = append(greeting.Environment, []byte(variable))
	}
	if started.conn == nil {
		var err error
		if greeting.Limits, err = environ.OwnLimits(); err != nil {
			return nil, errors.Join(fmt.Errorf("reading the limits for tasks: %w", err), conn.Close())
		}
	}
	welcomed := make(chan welcome, 1)
	go v.listen(welcomed)
	_ = v.channel.send(fromCommand{Hello: &greeting}) // If this fails, so does the reading.
	select {
	case <-ctx.Done():
		conn.Close()
		return nil, ctx.Err()
	case answer, came := <-welcomed:
		v.welcome = answer
		if v.Session != "" {
			go v.sendHeartbeats()
			return v, nil
		}
		<-v.ended
		if came {
			return nil, startFailure{answer}
		}
		return nil, errTurnedAway
	}
}

func (v *visit) sendHeartbeats() {
	for beats := time.Tick(heartbeatInterval); v.channel.send(fromCommand{}) == nil; {
		select {
		case <-v.ended:
		case <-beats:
		}
	}
}

func (v *visit) listen(welcomed chan<- welcome) {
	defer close(v.ended)
	defer v.channel.conn.Close()
	defer v.killLogins()
	defer close(welcomed)
	for {
		message, err := v.channel.receive()
		switch {
		case err != nil:
			return
		case message.Welcome != nil:
			welcomed <- *message.Welcome
		case message.Log != nil:
			v.relayLog(message.Log)
		case message.StartSSH != nil:
			v.startSSH(*message.StartSSH)
		case message.Last:
			v.last = true
		default:
			v.steerSSH(message)
		}
	}
}

func (v *visit) relayLog(event json.RawMessage) {
	var fields map[string]any
	if json.Unmarshal(event, &fields) != nil {
		return
	}
	level, _ := zerolog.ParseLevel(fmt.Sprint(fields[zerolog.LevelFieldName]))
	delete(fields, zerolog.LevelFieldName)
	v.log.WithLevel(level).Fields(fields).Send()
}

func (v *visit) startSSH(order sshStart) {
	streams, err := v.channel.takeStreams()
	var process overssh.Process
	if err == nil {
		process, err = v.terminal.StartSSH(order.Args, streams)
	}
	if err != nil {
		v.log.Debug().Err(err).Msg("ssh cannot be started")
		_ = v.channel.send(fromCommand{SSHEnded: order.ID})
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.ssh[order.ID] = &ownSSH{Process: process}
	go func() {
		<-process.Ended()
		_ = v.channel.send(fromCommand{SSHEnded: order.ID}) // A broker that is gone need not know.
		v.mutex.Lock()
		defer v.mutex.Unlock()
		delete(v.ssh, order.ID)
	}()
}

func (v *visit) steerSSH(message fromBroker) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if ssh := v.ssh[message.KeepSSH]; ssh != nil {
		ssh.kept = true
	}
	if ssh := v.ssh[message.KillSSH]; ssh != nil {
		ssh.Kill()
	}
}

// killLogins ends each ssh that may still ask for a password. The others may serve other runs, and end with the broker.
func (v *visit) killLogins() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	for _, ssh := range v.ssh {
		if !ssh.kept || v.last {
			ssh.Kill()
		}
	}
}

func (v *visit) isOver() bool {
	select {
	case <-v.ended:
		return true
	default:
		return false
	}
}

// leave ends the session. If that ends the broker, it waits until that is gone.
func (v *visit) leave() {
	_ = v.channel.send(fromCommand{Leaving: true}) // The broker may be gone.
	<-v.ended
	if v.started.stop != nil {
		// A broker in this process cannot stay for other commands. They start another.
		v.started.stop()
	}
	if v.started.stop != nil || v.last && v.started.ended != nil {
		<-v.started.ended
	}
}
