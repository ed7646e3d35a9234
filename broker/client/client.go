package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
)

// maxRefusalBytes bounds what is read of an answer that is not a success.
const maxRefusalBytes = 4 << 20

// Options says how to reach a broker.
type Options struct {
	// URL is the broker's address, without /v1.
	URL string
	// HTTP carries the requests. Nil is http.DefaultClient.
	HTTP *http.Client
}

// Client talks to one broker. It is safe for concurrent use.
type Client struct {
	url  string
	http *http.Client
}

// New makes a client. It sends nothing yet.
func New(options Options) *Client {
	return &Client{
		url:  strings.TrimRight(options.URL, "/") + "/v1",
		http: cmp.Or(options.HTTP, http.DefaultClient),
	}
}

func get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return exchange[Answer](ctx, c, http.MethodGet, path, nil)
}

func post[Answer, Body any](ctx context.Context, c *Client, path string, body Body) (Answer, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		var none Answer
		return none, err
	}
	return exchange[Answer](ctx, c, http.MethodPost, path, bytes.NewReader(encoded))
}

// exchange sends a JSON body, or none, and reads a JSON answer.
func exchange[Answer any](ctx context.Context, c *Client, method, path string, body io.Reader) (Answer, error) {
	var answer Answer
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	content, err := c.send(request)
	if err != nil {
		return answer, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&answer); err != nil {
		return answer, fmt.Errorf("reading the broker's answer to %s %s: %w", method, request.URL.Path, err)
	}
	// A connection is used again only once its body has been read to the end.
	_, _ = io.Copy(io.Discard, content)
	return answer, nil
}

// send gives the body of a successful answer, which the caller must close.
func (c *Client) send(request *http.Request) (io.ReadCloser, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal api.Error
	err = json.NewDecoder(io.LimitReader(response.Body, maxRefusalBytes)).Decode(&refusal)
	if err != nil || refusal.Code == "" {
		return nil, fmt.Errorf("%s %s: the answer was %q, and not from a broker", request.Method, request.URL.Path, response.Status)
	}
	return nil, &refusal
}
