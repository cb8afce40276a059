import { Option } from 'commander'

export interface FolderOptions {
  dir: string
}

export function dirOption(): Option {
  return new Option('--dir <folder>', "the node's folder").env('PSEPHOS_DIR').makeOptionMandatory()
}
