import { Component, type ReactNode } from 'react'
import { Missing } from '../widgets/page.js'

/** An answer that cannot be read spoils one page, and leaves the rest usable. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {}

  static getDerivedStateFromError(error: Error) {
    return { error }
  }

  override render() {
    const { error } = this.state
    return error ? <Missing title="This page cannot be shown">{error.message}</Missing> : this.props.children
  }
}
