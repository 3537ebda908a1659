// An Ethereum chain in this process, on the EVM of EthereumJS.

import assert from "node:assert/strict";

import { Common, Mainnet } from "@ethereumjs/common";
import { createVM } from "@ethereumjs/vm";
import { getBytes, Interface } from "ethers";

export const GAS_LIMIT = 10_000_000n;

export function startChain(hardfork) {
  return createVM({ common: new Common({ chain: Mainnet, hardfork }) });
}

export class Contract {
  constructor(chain, abi, address) {
    Object.assign(this, { chain, abi, address });
  }

  static async deploy(chain, { abi, evm }, ...parameters) {
    const coder = new Interface(abi);
    const data = getBytes(`0x${evm.bytecode.object}${coder.encodeDeploy(parameters).slice(2)}`);
    const { createdAddress, execResult } = await chain.evm.runCall({ data, gasLimit: GAS_LIMIT });
    assert.equal(execResult.exceptionError, undefined);
    return new Contract(chain, coder, createdAddress);
  }

  encode(name, ...parameters) {
    return getBytes(this.abi.encodeFunctionData(name, parameters));
  }

  /** Gives the gas of the whole call's execution, and its `value` or the name of its `error`. */
  async call(name, ...parameters) {
    const { evm } = this.chain;
    // As at the start of a transaction, the precompiles are warm, and nothing else is.
    evm.journal.cleanJournal();
    for (const address of evm.precompiles.keys()) evm.journal.addAlwaysWarmAddress(address);
    const data = this.encode(name, ...parameters);
    const { execResult } = await evm.runCall({ to: this.address, data, gasLimit: GAS_LIMIT });
    const { exceptionError, executionGasUsed, returnValue } = execResult;
    const gas = Number(executionGasUsed);
    if (!exceptionError) return { gas, value: this.abi.decodeFunctionResult(name, returnValue).toArray()[0] };
    assert.equal(exceptionError.error, "revert");
    return { gas, error: this.abi.parseError(returnValue).name };
  }
}
