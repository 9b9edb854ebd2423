# Needs no key: a search among twelve configurations of the synthetic model, on eight small bugs.
name: demo-search
task: small-fixes
design: search
goal: best
axes:
  model: [synthetic-small, synthetic-medium, synthetic-large]
  guidance:
    none:
    short: {prompt: Read the code before you change it.}
    tests_first: {prompt: Write a test that fails and then make it pass.}
    long: {prompt: "Plan each step, explain it, and review your work twice."}
# The answer to find: the large model, told to write a test first.
planted:
  guidance: {tests_first: 0.25, short: -0.1, long: -0.15, none: -0.1}
