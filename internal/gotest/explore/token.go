package explore

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// A Token names one schedule of one test.
type Token struct {
	code [4]byte // Test.Code
	test uint32  // a hash of Test.Name

	seed   uint64
	number int64
	late   int64
	// switches are what a schedule does differently from the plain one. If there are
	// too many to write down, length is set instead, and the seed draws them again.
	switches   []protocol.Switch
	length     int64
	round      int64  // as in protocol.Plan
	epoch      int64  // 0 unless the fault depends on the time of day
	longest    int64  // as in protocol.Plan; 0 unless the schedule is endless
	leak       uint32 // the origin of the leaked goroutine, if that is the fault
	company    Company
	occurrence int64 // as in protocol.Plan
	trueTime   bool  // as in protocol.Plan
}

// tokenPrefix gives the format, and keeps a token from looking like a flag.
const tokenPrefix = "lab1"

// mostWrittenSwitches keeps a token within a few lines.
const mostWrittenSwitches = 40

func hashName(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) }

// IsFor reports whether the token was made for the test with this name.
func (t Token) IsFor(name string) bool { return t.test == hashName(name) }

// job returns the job that runs the token's schedule once.
func (t Token) job() job {
	plan := protocol.Plan{
		Seed: t.seed, First: t.number, Count: 1, Epoch: t.epoch, Late: t.late,
		Replay: t.length == 0, Length: t.length, Longest: t.longest, Round: t.round, Strict: t.leak != 0,
		Occurrence: t.occurrence, TrueTime: t.trueTime,
	}
	return job{plan: plan, switches: t.switches, company: t.company}
}

// String returns the text that ParseToken reads: the fields as varints, and a checksum.
func (t Token) String() string {
	numbers := []uint64{
		uint64(binary.BigEndian.Uint32(t.code[:])), uint64(t.test), t.seed, uint64(t.number), uint64(t.late),
		uint64(t.length), uint64(t.epoch), uint64(t.longest), uint64(t.leak), uint64(t.round), uint64(t.company),
		uint64(t.occurrence)<<1 | bit(t.trueTime),
	}
	for _, s := range t.switches {
		numbers = append(numbers, s.Key<<2|bit(s.Suspends)<<1|bit(s.Preempts), uint64(s.To), uint64(s.Delay))
	}
	var data []byte
	for _, n := range numbers {
		data = binary.AppendUvarint(data, n)
	}
	return tokenPrefix + base64.RawURLEncoding.EncodeToString(append(data, checksum(data)...))
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

const checksumSize = 2

func checksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))[:checksumSize]
}

// ParseToken reads a token, as a finding gives it.
func ParseToken(text string) (Token, error) {
	encoded, isToken := strings.CutPrefix(strings.TrimSpace(text), tokenPrefix)
	if !isToken {
		return Token{}, errors.New("this is no replay token: one starts with " + tokenPrefix + ", and ends the report of a finding")
	}
	damaged := errors.New("the replay token is damaged or cut short; copy all of it, with its letter case")
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	end := len(data) - checksumSize
	if err != nil || end < 0 || !bytes.Equal(data[end:], checksum(data[:end])) {
		return Token{}, damaged
	}
	var n []uint64
	for reader := bytes.NewReader(data[:end]); reader.Len() > 0; {
		number, err := binary.ReadUvarint(reader)
		if err != nil {
			return Token{}, damaged
		}
		n = append(n, number)
	}
	const fixed, perSwitch = 12, 3
	if len(n) < fixed || (len(n)-fixed)%perSwitch != 0 || n[10] > uint64(AmongAll) {
		return Token{}, damaged
	}
	t := Token{
		test: uint32(n[1]), seed: n[2], number: int64(n[3]), late: int64(n[4]),
		length: int64(n[5]), epoch: int64(n[6]), longest: int64(n[7]), leak: uint32(n[8]),
		round: int64(n[9]), company: Company(n[10]), occurrence: int64(n[11] >> 1), trueTime: n[11]&1 != 0,
	}
	binary.BigEndian.PutUint32(t.code[:], uint32(n[0]))
	for n = n[fixed:]; len(n) > 0; n = n[perSwitch:] {
		t.switches = append(t.switches, protocol.Switch{Key: n[0] >> 2, Suspends: n[0]&2 != 0, Preempts: n[0]&1 != 0, To: uint32(n[1]), Delay: int64(n[2])})
	}
	return t, nil
}
