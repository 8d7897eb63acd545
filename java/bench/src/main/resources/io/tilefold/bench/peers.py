'''Runs the statements of NumPy, SciPy, PyTorch and polars, on the arrays that the JVM gets.

Python.java writes requests to standard input, one a line, with tabs between the words:

    version LIBRARY                  answers the version, or nothing where it is missing
    int NAME VALUE                   sets a variable
    array NAME TYPE LENGTH           sets one to the big-endian bytes that follow
    peer LIBRARY THREADS STATEMENTS  runs all but the last statement, which becomes the call
    time WARMUP_MS MS ITERATIONS     answers the median nanoseconds of the call
    result                           answers the elements that the call gives
'''

import importlib
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]

MODULES = {'NumPy': 'numpy', 'SciPy': 'scipy', 'PyTorch': 'torch', 'polars': 'polars'}
DTYPES = {'boolean': 'b1', 'int': 'i4', 'float': 'f4', 'double': 'f8'}


def version(library: str) -> str:
    try:
        # Every peer gets its arrays from NumPy.
        importlib.import_module('numpy')
        return str(importlib.import_module(MODULES[library]).__version__)
    except ImportError:
        return ''


def read_array(java_type: str, length: int) -> Any:
    import numpy

    dtype = numpy.dtype(DTYPES[java_type])
    stored = sys.stdin.buffer.read(length * dtype.itemsize)
    return numpy.frombuffer(stored, dtype.newbyteorder('>')).astype(dtype)


def prepare(library: str, threads: int, statements: str, names: dict[str, Any]) -> Call:
    import numpy

    if names.get('columns', 1) > 1:
        names['x'] = names['x'].reshape(-1, names['columns'])
    module = importlib.import_module(MODULES[library])
    if library == 'PyTorch':
        module.set_num_threads(threads)
        for name, value in names.items():
            if isinstance(value, numpy.ndarray):
                # The copy lies in PyTorch's own memory, which is aligned as its kernels like it.
                names[name] = module.from_numpy(value).clone()
    names |= {'np': numpy, module.__name__: module}
    setup, _, last = statements.rpartition(';')
    # PyTorch calls its sparse tensors beta, and warns of it.
    warnings.simplefilter('ignore', UserWarning)
    exec(setup, names)
    return eval(f'lambda: {last}', names)


def iteration(call: Call, millis: int) -> float:
    '''Calls for at least the given time, and returns the nanoseconds of one call.'''
    calls = 0
    start = time.perf_counter_ns()
    while True:
        # Batches grow, so that reading the clock adds nothing to a short call.
        batch = 1 + calls // 8
        for _ in range(batch):
            call()
        calls += batch
        elapsed = time.perf_counter_ns() - start
        if elapsed >= millis * 1_000_000:
            return elapsed / calls


def main() -> None:
    names: dict[str, Any] = {}
    while request := sys.stdin.buffer.readline():
        match request.decode().rstrip('\n').split('\t'):
            case ['version', library]:
                print(version(library), flush=True)
            case ['int', name, value]:
                names[name] = int(value)
            case ['array', name, java_type, length]:
                names[name] = read_array(java_type, int(length))
            case ['peer', library, threads, statements]:
                call = prepare(library, int(threads), statements, names)
                names = {}
            case ['time', warmup, millis, iterations]:
                iteration(call, int(warmup))
                times = [iteration(call, int(millis)) for _ in range(int(iterations))]
                print(statistics.median(times), flush=True)
            case ['result']:
                result = call()
                result = result.to_numpy() if hasattr(result, 'to_numpy') else result
                print(*result.reshape(-1).tolist(), flush=True)
            case _:
                raise ValueError(f'not a request: {request!r}')


if __name__ == '__main__':
    main()
