package litmus_test

import (
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/litmus"
)

func ExampleTranslate() {
	const test = `X86 handoff
{ }
 P0             | P1              ;
 MOV [data],$42 | MOV EAX,[ready] ;
 MOV [ready],$1 | MOV EBX,[data]  ;
exists (1:EAX=1 /\ 1:EBX=0)`

	// This condition spells out its one key, so nothing has to be enumerated.
	// scripting.Translate brings the model for those that do not.
	lua, err := litmus.Translate("handoff.litmus", test, nil)
	if err != nil {
		fmt.Println(err)
	}
	fmt.Print(lua)
	// Output:
	// return {
	//   name = "handoff",
	//   mode = "stress",
	//   threads = 1,
	//   model = "tso",
	//   state = { ["1:eax"] = 0, ["1:ebx"] = 0, data = 0, ready = 0 },
	//   actors = {
	//     P0 = function(s)
	//       s.data = 42                      -- line 4: MOV [data],$42
	//       s.ready = 1                      -- line 5: MOV [ready],$1
	//     end,
	//     P1 = function(s)
	//       local eax = 0
	//       local ebx = 0
	//       eax = s.ready                    -- line 4: MOV EAX,[ready]
	//       ebx = s.data                     -- line 5: MOV EBX,[data]
	//       s["1:eax"] = eax
	//       s["1:ebx"] = ebx
	//     end,
	//   },
	//   outcome = { "1:eax", "1:ebx" },
	//   -- exists (1:EAX=1 /\ 1:EBX=0)
	//   interesting = { "1_0" },
	// }
}
