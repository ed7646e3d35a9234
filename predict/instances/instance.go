package instances

import (
	"hash/fnv"
	"math"
	"time"
)

// instance is a job as it is compared and kept. Names are kept as hashes, and times as seconds.
type instance struct {
	id                      int64
	user                    uint64
	request, runtime        time.Duration
	submit, end             float64
	parameters              uint64
	program, queue, cluster uint32
	logRequest, logRuntime  float32
	logCores, logInput      float32
	// logThink is the logarithm of the time since the user's last job ended, and logPause of the time
	// since that user's last submission.
	logThink, logPause float32
	// logBefore is the logarithm of the runtime of the user's previous job.
	logBefore float32
	killed    bool
}

func (p *Predictor) describe(job Job) instance {
	x := instance{
		user: hash(job.User), program: uint32(hash(job.Program)), queue: uint32(hash(job.Queue)), cluster: uint32(hash(job.Cluster)),
		request: max(job.Request, 0), submit: secondsOr(job.Submit, p.now), end: math.Inf(1),
		logRequest: logOf(job.Request.Seconds()), logCores: logOf(float64(job.Cores)), logInput: logOf(float64(job.InputSize)),
	}
	for _, parameter := range job.Parameters {
		// Two bits each: jobs that share parameters share bits.
		h := hash(parameter) * 0x9e3779b97f4a7c15
		x.parameters |= 1<<(h>>58) | 1<<(h>>52&63)
	}
	return x
}

// exhausted says that the job used all of its request, as one like it would of another request.
func (x *instance) exhausted() bool { return x.request > 0 && x.runtime >= x.request-x.request/100 }

// capped keeps a number of nanoseconds above zero and within the request.
func capped(nanoseconds float64, request time.Duration) time.Duration {
	if request <= 0 {
		request = 1 << 62
	}
	if nanoseconds >= float64(request) {
		return request
	}
	return max(time.Duration(nanoseconds), 1)
}

func hash(name string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return h.Sum64()
}

func secondsOr(t time.Time, unknown float64) float64 {
	if t.IsZero() {
		return unknown
	}
	return float64(t.Unix()) + float64(t.Nanosecond())/1e9
}

// logOf is near ln(1+x). It reads the exponent of a float, as distances need speed more than digits.
func logOf(x float64) float32 {
	if x <= 0 {
		return 0
	}
	return float32(int32(math.Float32bits(float32(1+x)))-127<<23) * (math.Ln2 / (1 << 23))
}

// decay is within 0.01% of exp(-x), for x from 0 up, and several times quicker.
func decay(x float64) float64 {
	if x > 30 {
		return 0
	}
	halvings := int(x*math.Log2E + 0.5)
	r := float64(halvings)*math.Ln2 - x
	return (1 + r*(1+r*(0.5+r*(1.0/6+r*(1.0/24))))) * math.Float64frombits(uint64(1023-halvings)<<52)
}

// atMost is min without its care for NaN, which shows in the inner loop.
func atMost(x, limit float32) float32 {
	if x > limit {
		return limit
	}
	return x
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func oneIf(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}
