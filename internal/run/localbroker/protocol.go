package localbroker

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/gridbroker/gridbroker/internal/base/environ"
	"github.com/gridbroker/gridbroker/internal/transport/overssh"
)

// Programs of two versions may meet on a session, so add messages and fields, and never change one's meaning.

const (
	// sessionHeader names the session of a request. attendsHeader, in an answer, names the application that the
	// request has put in that session's care.
	sessionHeader, attendsHeader = "Gridbroker-Session", "Gridbroker-Attends"
	// pausePath stops a session's applications, and attendPath gives it those that it ran under an earlier broker.
	pausePath, attendPath = "/session/pause", "/session/attend"

	// A command sends an empty message each heartbeatInterval. One that misses silentBeats is taken to be stopped.
	heartbeatInterval, silentBeats = time.Second, 10
)

// fromCommand is a message to the broker. At most one field is set.
type fromCommand struct {
	Hello *hello `json:"hello,omitempty"`
	// SSHEnded tells of an ssh that has ended, or could not start. The cause of that is on its stderr.
	SSHEnded sshID `json:"ssh_ended,omitempty"`
	Leaving  bool  `json:"leaving,omitempty"`
}

type hello struct {
	// Environment is in bytes, because a variable need not be UTF-8.
	Environment [][]byte `json:"environment"`
	// Limits is empty from the command that has started the broker, which has inherited them.
	Limits   environ.Limits `json:"limits,omitempty"`
	Prompts  bool           `json:"prompts"`
	Buys     bool           `json:"buys"`
	LogLevel zerolog.Level  `json:"log_level"`
}

// sshID numbers the ssh processes of a session from 1.
type sshID int

// fromBroker is a message to a command. One field is set.
type fromBroker struct {
	Welcome *welcome `json:"welcome,omitempty"`
	// Log is an event, as zerolog writes it.
	Log json.RawMessage `json:"log,omitempty"`
	// StartSSH comes with the three streams.
	StartSSH *sshStart `json:"start_ssh,omitempty"`
	KeepSSH  sshID     `json:"keep_ssh,omitempty"`
	KillSSH  sshID     `json:"kill_ssh,omitempty"`
	// Last says that the broker has shut down. The connection ends with its process.
	Last bool `json:"last,omitempty"`
}

// welcome answers a hello. It has a session, or else says why the broker could not start.
type welcome struct {
	Session string `json:"session,omitempty"`
	Socket  string `json:"socket,omitempty"`
	Failure string `json:"failure,omitempty"`
	// OtherStore says that the failure is a [statedir.ErrOtherStore].
	OtherStore bool `json:"other_store,omitempty"`
}

type sshStart struct {
	ID   sshID    `json:"id"`
	Args []string `json:"args"`
}

// channel is one end of a session's connection. It carries lines of JSON, and open files beside them.
type channel[In, Out any] struct {
	conn    *net.UnixConn
	decoder *json.Decoder
	// files have arrived, and not been taken.
	files   []*os.File
	sending sync.Mutex
}

func newChannel[In, Out any](conn *net.UnixConn) *channel[In, Out] {
	c := &channel[In, Out]{conn: conn}
	c.decoder = json.NewDecoder(c)
	return c
}

func (c *channel[In, Out]) receive() (message In, err error) {
	err = c.decoder.Decode(&message)
	return message, err
}

// Read is for the decoder. Files arrive with the first byte of their message.
func (c *channel[In, Out]) Read(buffer []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(4*len(overssh.Streams{})))
	count, controlCount, _, _, err := c.conn.ReadMsgUnix(buffer, control)
	if err != nil {
		return 0, err
	}
	if count == 0 {
		return 0, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlCount])
	for _, message := range messages {
		descriptors, _ := syscall.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			c.files = append(c.files, os.NewFile(uintptr(descriptor), "stream"))
		}
	}
	return count, err
}

// takeStreams gives the files of the message that was last received.
func (c *channel[In, Out]) takeStreams() (streams overssh.Streams, _ error) {
	count := copy(streams[:], c.files)
	c.files = c.files[count:]
	if count < len(streams) {
		streams.Close()
		return streams, errors.New("its streams did not arrive; too many files may be open")
	}
	return streams, nil
}

func (c *channel[In, Out]) send(message Out, files ...*os.File) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var descriptors []int
	for _, file := range files {
		descriptors = append(descriptors, int(file.Fd()))
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	if len(files) > 0 {
		if _, _, err := c.conn.WriteMsgUnix(line[:1], syscall.UnixRights(descriptors...), nil); err != nil {
			return err
		}
		line = line[1:]
	}
	_, err = c.conn.Write(append(line, '\n'))
	return err
}
