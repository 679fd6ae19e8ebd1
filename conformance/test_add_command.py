import shlex
def test_probe(world):
    print(world.claude("mcp","add","--help").text)
    print(world.claude("mcp","add-json","--help").text)
    for i,c in enumerate(["a npx -y x","a npx x -e A=1 --port 3","a npx x --port 3 -e A=1 -s project","-e A=1 a npx x","a npx -y x -- z","a https://x.example/mcp","a -eA=1 -tstdio -- npx","a --env=A=1 npx x", "a -e 'A= b ' -H 'X: y' -- npx", "-t http a https://x.example/mcp extra -e A=1", "a -e A -- x", "-t streamable-http a https://x.example/mcp", "a -- docker run -e A=1 -- x","a docker run -i -e A=1 img","a npx x -t http"]):
        o=world.claude("mcp","add","-s","project",*shlex.split(c),cwd=f"d{i}")
        f=world.root/f"d{i}/.mcp.json"
        print(c,"=>",o.process.returncode,world.read(f)["mcpServers"] if f.exists() else o.text[:150])
