package runs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// A Record is a value that a script stored with lab.record.
type Record struct {
	// Value is an int64, a float64, a bool or a string, as the script gave it.
	Value any    `json:"value"`
	Label string `json:"label,omitempty"`
	Cycle int64  `json:"cycle"` // 0 outside end_of_cycle
}

// luaDigits is how many significant digits of a number Lua prints.
const luaDigits = 14

// Text returns the record's value with no quotes or separators.
func (r Record) Text() string {
	if number, ok := r.Value.(float64); ok {
		return strconv.FormatFloat(number, 'g', luaDigits, 64)
	}
	return fmt.Sprint(r.Value)
}

// A plainRecord is a Record without its MarshalJSON method. encoding/json writes
// a list of them in one pass, with no call and no buffer for each.
type plainRecord Record

// plain spells the numbers that JSON lacks as SQLite does: NaN is null, and an
// infinity is a number too large for a float64.
func (r Record) plain() plainRecord {
	if f, ok := r.Value.(float64); ok {
		switch {
		case math.IsNaN(f):
			r.Value = nil
		case math.IsInf(f, 1):
			r.Value = json.Number("9e999")
		case math.IsInf(f, -1):
			r.Value = json.Number("-9e999")
		}
	}
	return plainRecord(r)
}

// MarshalJSON implements json.Marshaler. NaN is null, and an infinity is 9e999.
func (r Record) MarshalJSON() ([]byte, error) { return json.Marshal(r.plain()) }

// A Batch is a list of records, encoded once on their way from a script to a store.
type Batch struct {
	Count int64           `json:"count"`
	JSON  json.RawMessage `json:"list"`
}

// Pack encodes records.
func Pack(records []Record) (Batch, error) {
	if len(records) == 0 {
		return Batch{}, nil
	}
	plain := make([]plainRecord, len(records))
	for i, r := range records {
		plain[i] = r.plain()
	}
	text, err := json.Marshal(plain)
	return Batch{Count: int64(len(records)), JSON: text}, err
}

// Unpack decodes the records. A whole number that fits comes back as an int64.
func (b Batch) Unpack() ([]Record, error) {
	var records []Record
	decoder := json.NewDecoder(bytes.NewReader(b.JSON))
	decoder.UseNumber()
	if err := decoder.Decode(&records); err != nil {
		return nil, err
	}
	for i, record := range records {
		switch v := record.Value.(type) {
		case nil:
			records[i].Value = math.NaN()
		case json.Number:
			records[i].Value = parseNumber(v)
		case bool, string:
		default:
			return nil, fmt.Errorf("a record's value is a number, a boolean or a string, not %v", v)
		}
	}
	return records, nil
}

// parseNumber returns an int64 if the number is one, and else a float64.
func parseNumber(text json.Number) any {
	if n, err := text.Int64(); err == nil {
		return n
	}
	// The only possible error is one of range, and the result is then the right infinity.
	f, _ := text.Float64()
	return f
}
