"""The examples in `--help`. A group shows the first of each of its commands, up to a few."""

_MOST_IN_A_GROUP = 4

# What follows `agentweb`. A test parses each, and checks it against its command.
EXAMPLES = """\
session start
session start --device emulator-5554
session stop
ui snapshot --format text
ui snapshot --raw > screen.xml
ui find 'role:button text-contains:Add'
ui screenshot -o screen.png
ui parse screen.xml
action tap g1a4 --settle
action tap 'text:"Add to cart" below:text:Lamp'
action set-text id:email ada@example.com
action scroll-to text:Checkout
action key enter
action swipe up
action drag id:card coords:540,1800
action slide id:volume 70%
action back --settle
wait gone id:spinner --timeout-ms 30000
wait text 'Order placed'
wait idle
expect text 'Order placed'
expect exists --id cart
expect gone text:Error
expect state id:pay --is enabled
expect count id:cart_item 2
ui audit
expect accessible --accepted accessibility.txt
expect screenshot cart --update
expect screenshot cart --mask id:delivery_time
baseline accept 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08.png baselines/cart.png
expect log 'Order #[0-9]+ placed' --tag Shop
expect notification Shipped
expect request /api/orders --method POST --status 201 --body '{"postcode": "12345"}'
expect request /api/orders --count 0
expect current-app --package dev.agentweb.shop
batch 'app launch dev.agentweb.shop' 'action tap id:guest' 'expect text Products'
batch --settle 'action set-text id:email ada@example.com' 'action tap id:sign_in'
batch - < steps.txt
device list
device set animations off
device set rotation landscape
device set locale ar --package dev.agentweb.shop
device set size 720x1600
device set density 320
device restore
app install app-debug.apk
app launch dev.agentweb.shop
app launch Settings
app launch dev.agentweb.shop --extra user=ada --extra onboarding:bool=false
app restart dev.agentweb.shop
app kill dev.agentweb.shop --return
app broadcast dev.agentweb.shop.PUSH --package dev.agentweb.shop --extra title=Shipped
app deeplink shop://cart
app reset dev.agentweb.shop
file push photo.jpg --remote /sdcard/Pictures/
file add-media photo.jpg
file pull /sdcard/Download/receipt.pdf
file app pull dev.agentweb.shop databases
system permissions grant dev.agentweb.shop android.permission.CAMERA
system notifications list
system notifications open
system notifications open Shipped
emulator list-avds
emulator start Pixel_8
emulator snapshot save emulator-5554 signed-in
mirror install
task record -o checkout.aea
task record --before-crash --reset dev.agentweb.shop -o checkout.aea
task validate flows
task run checkout.aea --env USER=ada --secret PASSWORD
task test flows --apk app.apk --report out --retries 1 --shard 2/4
task test flows --matrix dark_mode=off,on --matrix font_scale=1,2 --report out
task repair checkout.aea
trace start --label checkout
trace stop
trace show tr-0c71e9ab42 --step 7
trace export tr-0c71e9ab42 -o report.html
failure list --kind crash
failure show b-0c71e9ab42
failure set f-0c71e9ab42 --status app-bug
artifact logs --package dev.agentweb.shop --since 5m
artifact bundle --pull
evidence capture --apk app.apk --route id:cart
evidence verify evidence.zip --apk app.apk
network start
network stub /api/orders --method POST --status 500 --times 1
network stub api.example.com --delay-ms 3000
network list --failed
network show r3
network unstub stub1
network export -o requests.har
network ca -o agentweb_ca.pem
network stop
debug attach --package dev.agentweb.shop
debug break set Cart.kt:42
debug stack
debug eval 'cart.toString()'
reliability crashes
reliability meminfo dev.agentweb.shop
reliability gfxinfo dev.agentweb.shop
reliability screenrecord --duration 10
measure span OpenCart --flows flows
measure compare
work list
work cancel
doctor
doctor --device emulator-5554 --save report.zip
setup codex --dry-run
setup claude --device free
skills install
skills install --project
mcp --tools debugger,files
completion bash > ~/.local/share/bash-completion/completions/agentweb
completion zsh > ~/.zfunc/_agentweb
completion fish > ~/.config/fish/completions/agentweb.fish
virtual run --screen screen.xml
serve --demo
daemon start --demo
daemon stop
gc --keep-days 7
backup agentweb.zip
restore agentweb.zip --check
worker --name lab-1
user invite ada --role operator
token create ci --days 90
share create b-0c71e9ab42
access resume --all
webhook set https://hooks.example.com/agentweb
audit list --user ada
bench --short
bench peers remote --samples 5
bench verify agentweb-bench
bench --device R5CT10ABCDE --screen list=com.android.settings --anchor list=Settings
""".splitlines()


def examples_of(topic: str) -> list[str]:
    own = [line for line in EXAMPLES if f"{line} ".startswith(f"{topic} ")]
    # What follows the topic is a command of its group, or else an argument.
    by_next_word = {tuple(line.removeprefix(topic).split()[:1]): line for line in reversed(own)}
    shown = own if len(own) <= _MOST_IN_A_GROUP else [line for line in own if line in by_next_word.values()]
    return [f"agentweb {line}" for line in shown[:_MOST_IN_A_GROUP]]
