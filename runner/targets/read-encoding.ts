import { messageOf, UsageError } from '../../contract/errors.ts';
import type { SharedTarget } from '../../contract/target-schema.ts';
import type { PlannedEncoding } from '../../loadgen/reading/unpack.ts';

/** Reads the `.proto` file that an encoding names, with the files that it imports. */
export async function readEncoding(encoding: SharedTarget['encoding']): Promise<PlannedEncoding | undefined> {
  if (typeof encoding !== 'object') return encoding;
  const { default: protobuf } = await import('protobufjs');
  try {
    const root = new protobuf.Root().loadSync(encoding.protobuf, { keepCase: true });
    root.resolveAll();
    return { descriptor: root.toJSON(), type: root.lookupType(encoding.type).fullName };
  } catch (error) {
    throw new UsageError(`target.encoding cannot be read from its .proto file: ${messageOf(error)}.`);
  }
}
