"""The learners. `pipeline` prepares a Problem for a method, and the methods build on `common`.

`methods` and `options` import nothing heavy, since the command's help is made from them.
"""
